"""Sign-in, tokens, users and members."""
