"""Training of gesture models from datasets."""
