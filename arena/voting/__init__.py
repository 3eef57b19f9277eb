"""The pair sampler, casting a vote, and live battles."""
