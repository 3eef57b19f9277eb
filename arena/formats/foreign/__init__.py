"""Other tools' files.

Each tool's module says which headers mark its files, and what one of their records holds. `recognition` picks the
tool for a table's headers, and `translation` turns that table into ordinary ones, which are checked like any other.
"""
