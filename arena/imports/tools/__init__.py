"""Other tools' files, as tables of Arena's own fields."""
