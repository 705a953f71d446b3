"""The widgets of the live window."""
