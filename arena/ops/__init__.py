"""One file per capability. Each function checks the caller's rights and its input, and owns its transaction."""
