"""The panels of each section, from typed results."""
