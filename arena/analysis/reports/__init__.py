"""The weekly report: when it falls due, what moved, and the words for it."""
