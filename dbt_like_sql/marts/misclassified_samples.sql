-- Held-out samples that were called wrongly, with their clinical fields: the first place to look for label mix-ups.
SELECT study, protocol, cohort, sample_id, patient_id, truth, "call", score, histology, stage, grade, batch
FROM stg_held_out_predictions
JOIN stg_samples USING (cohort, sample_id)
WHERE NOT is_right
ORDER BY study, cohort, sample_id
