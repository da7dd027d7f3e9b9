-- Each study's overall estimates for its registered procedure: pooled, or of the one cohort that a protocol has.
SELECT study, protocol, cohort, metric, value, ci_low, ci_high, n
FROM performance
WHERE model = 'final'
QUALIFY cohort = 'pooled' OR count(*) OVER (PARTITION BY study, protocol, metric) = 1
