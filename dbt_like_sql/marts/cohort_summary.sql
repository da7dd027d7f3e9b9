-- Samples, patients and deaths by cohort and diagnosis.
SELECT
    cohort,
    diagnosis,
    count(*) AS samples,
    count(DISTINCT patient_id) AS patients,
    median(age) AS median_age,
    count(*) FILTER (stage_group = 'late') AS late_stage,
    count(DISTINCT patient_id) FILTER (os_event) AS deaths
FROM stg_samples
GROUP BY cohort, diagnosis
ORDER BY cohort, diagnosis
