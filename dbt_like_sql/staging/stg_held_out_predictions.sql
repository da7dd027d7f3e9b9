-- Predictions of each study's registered procedure for samples that it had not seen.
SELECT study, protocol, cohort, sample_id, score, "call", truth, "call" = truth AS is_right
FROM predictions
WHERE model = 'final' AND protocol IN ('nested', 'external')
