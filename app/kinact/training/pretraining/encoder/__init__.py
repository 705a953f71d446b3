"""Pre-training of the encoder. Only `fit` imports PyTorch."""
