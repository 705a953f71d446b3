"""The live window. Importing this package loads no Qt, so that `display` can check for it first."""
