"""One module per known format."""
