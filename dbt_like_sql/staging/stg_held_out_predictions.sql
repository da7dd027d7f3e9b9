-- Predictions of each study's registered procedure for samples that it had not seen.
SELECT study, protocol, cohort, sample_id, score, "call", truth, nullif("call", 'unclear') = truth AS is_right
FROM predictions
WHERE model = 'final' AND protocol IN ('nested', 'external')
