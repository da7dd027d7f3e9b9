-- One row a study: its panel, and its headline (external, else nested) beside the estimate of the paper's protocol.
WITH headline AS (
    SELECT *
    FROM stg_final_performance
    WHERE protocol IN ('external', 'nested')
        -- A study that gives class probabilities leads with its balanced accuracy.
        AND NOT (metric = 'accuracy' AND study IN (SELECT study FROM class_probabilities))
    -- Each kind of study leads with the first of these metrics that it has.
    QUALIFY row_number() OVER (
        PARTITION BY study
        ORDER BY
            list_position(['auc', 'stability', 'accuracy', 'balanced_accuracy', 'spearman', 'c_index'], metric),
            protocol = 'external' DESC
    ) = 1
),

panel AS (
    SELECT study, string_agg(feature, ', ' ORDER BY rank) AS panel
    FROM stg_final_panels
    GROUP BY study
)

SELECT
    headline.*,
    published.value AS as_published,
    headline.study IN (SELECT study FROM findings WHERE kind = 'nothing_found') AS nothing_found,
    panel.panel
FROM headline
LEFT JOIN panel USING (study)
LEFT JOIN stg_final_performance AS published
    ON published.study = headline.study AND published.metric = headline.metric AND published.protocol = 'as_published'
ORDER BY headline.study
