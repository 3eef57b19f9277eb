"""An arena and what it holds: settings, criteria, prompts, variants and outputs."""
