"""A judge's rulings: which to ask for, what they come to, and how they compare with people's votes."""
