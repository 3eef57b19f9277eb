"""A model distilled from an arena's votes, which rates variants that have none."""
