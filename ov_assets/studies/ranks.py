"""What models on ranks within a sample need, and what they say of a sample that lacks it."""

MIN_GENES = 20
"""In training."""

ENOUGH_GENES = 200
"""Ranks among fewer genes, unless they are half of the model's, are too far from those that it learned."""

NOTES = {
    "sparse": "No score: over half of the panel's values are missing.",
    "abundance": "No score: the model learned from log ratios, and these values are not such.",
    "few_genes": "No call: too few of the model's genes are measured to place the panel's genes among them.",
    "ratios": "No call: the values are not abundances, but log ratios or z-scores, whose zero depends on a reference "
    "that the model does not know. Scores still put such samples in order.",
    "reference": "No call: the model learned from log ratios, so its threshold holds only against the same reference.",
}
