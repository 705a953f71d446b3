"""The shipped models, the encoder and their cards."""
