"""One small module per file format. `detect` chooses among them."""
