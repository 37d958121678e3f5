"""The default search: a teacher of many features, and the points card that imitates it."""
