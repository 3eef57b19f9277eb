"""Images: decoding, style and features."""
