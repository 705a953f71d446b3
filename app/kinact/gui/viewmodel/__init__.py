"""State and geometry of the window that need no Qt."""
