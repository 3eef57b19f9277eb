"""Model servers: the chat client, and runs of calls."""
