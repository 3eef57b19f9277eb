"""The audit's checks that read prompts and outputs. They need no votes."""
