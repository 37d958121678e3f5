"""Each analysis beyond a model's own performance, in a file of its own."""
