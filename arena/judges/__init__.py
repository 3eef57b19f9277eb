"""Language models, program checks and imported results as judges."""
