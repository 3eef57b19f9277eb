"""What all pages and API routes share."""
