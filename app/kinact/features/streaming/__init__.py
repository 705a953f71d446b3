"""Features of a sliding window, updated tick by tick."""
