-- Samples, with stage grouped as early (I and II) or late, and times in months.
SELECT
    *,
    CASE WHEN stage <= 2 THEN 'early' WHEN stage >= 3 THEN 'late' END AS stage_group,
    os_days / 30.4375 AS os_months,
    rfs_days / 30.4375 AS rfs_months,
    pfs_days / 30.4375 AS pfs_months
FROM samples
