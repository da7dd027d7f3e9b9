"""Questions that need no study: any gene, column or score of the published cohorts, against survival or another."""
