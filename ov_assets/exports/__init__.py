"""Published results as single files that need neither the project nor ov-assets."""
