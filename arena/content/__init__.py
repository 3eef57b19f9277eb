"""What is done to one text or image: check it, mask its names, measure it and render it."""
