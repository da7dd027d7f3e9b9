-- The features of each study's registered model.
SELECT study, feature, rank, stability
FROM panels
WHERE method = 'final'
