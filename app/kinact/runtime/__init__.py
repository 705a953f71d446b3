"""Configuration, construction and execution of a recognition pipeline."""
