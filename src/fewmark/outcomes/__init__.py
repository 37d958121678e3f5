"""One package for each kind of outcome. `protocols` says what it gives the search and the models."""
