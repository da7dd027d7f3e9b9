"""The kinds of study. Each has a folder with its settings, its steps and its report page."""
