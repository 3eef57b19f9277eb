"""Statistics: arrays in, arrays out. Strengths are natural log-odds throughout."""
