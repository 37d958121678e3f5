"""Pure functions of labels and scores."""
