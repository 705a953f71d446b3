"""Detection of taught gestures: a pre-trained encoder, streaming alignment and verification."""
