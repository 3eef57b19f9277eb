"""Look for an arena's sealed prompts in training text."""
