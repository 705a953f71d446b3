"""Training in a worker process."""
