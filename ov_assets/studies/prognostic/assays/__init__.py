"""A prognostic study that names `assays`: a ridge model of each, their stack, and that beside the covariates."""
