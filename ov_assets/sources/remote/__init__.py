"""Public repositories and URLs. Each source turns its downloads into files that the readers take."""
