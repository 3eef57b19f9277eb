"""What is done to one text: strip its reasoning, mask its names, measure it and render it."""
