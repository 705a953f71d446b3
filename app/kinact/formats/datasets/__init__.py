"""Dataset discovery and `labels.csv`."""
