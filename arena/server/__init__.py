"""The application, and what runs beside it."""
