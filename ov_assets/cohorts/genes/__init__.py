"""Which gene each feature stands for."""
