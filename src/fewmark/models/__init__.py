"""One record for each kind of model, and the steps that run inside a fold."""
