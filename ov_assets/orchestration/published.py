"""Score new samples with a published model, in a project or outside any."""
