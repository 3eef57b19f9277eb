"""Live battles: a voter's own prompt, answered by two hidden variants."""
