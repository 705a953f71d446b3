"""The Teach window: the recorder's only package that imports Qt."""
