"""Text: masking, rendering, style and features."""
