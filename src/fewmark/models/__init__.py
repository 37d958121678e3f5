"""The registry of estimators, and the steps that run inside a fold."""
