-- The demo's task lead_scoring.grade for 2022-06-07, on Spark. Written by `make docs-sql`, which evens out names and bounds.

-- models/grade.sql
SELECT
    leads.id
    , leads.score AS probability
    , CASE WHEN leads.score >= 0.5D THEN 1 WHEN leads.score >= 0 THEN 0 END AS predicted
    , CASE
        WHEN leads.score >= 0.4D THEN 'A'
        WHEN leads.score >= 0.3D THEN 'B'
        WHEN leads.score >= 0.2D THEN 'C'
        WHEN leads.score >= 0.1D THEN 'D'
        WHEN leads.score IS NOT NULL THEN 'F'
    END AS grade
    , leads.label
    , CASE
        WHEN leads.label IS NULL THEN 'open'
        WHEN CRC32(COALESCE(leads.user_id, leads.id)) % 5 = 0 THEN 'holdout'
        ELSE 'train'
    END AS split
    , '20220607-hash' AS model_version
    , explained.reasons AS reasons
    , CASE
        WHEN leads.label IS NOT NULL THEN NULL
        WHEN leads.earlier_score IS NULL THEN 'new'
        WHEN leads.score - leads.earlier_score > 0.05D THEN 'rising'
        WHEN leads.earlier_score - leads.score > 0.05D THEN 'falling'
        ELSE 'steady'
    END AS trend
    , leads.user_id
    , CASE
        WHEN leads.score >= 0.4D THEN 'A'
        WHEN leads.score >= 0.3D THEN 'B'
        WHEN leads.score >= 0.2D THEN 'C'
        WHEN leads.score >= 0.1D THEN 'D'
        WHEN leads.score IS NOT NULL THEN 'F'
    END AS model_grade
    , CAST(NULL AS STRING) AS `override`
    , CASE WHEN CASE
        WHEN leads.label IS NOT NULL THEN NULL
        WHEN leads.earlier_score IS NULL THEN 'new'
        WHEN leads.score - leads.earlier_score > 0.05D THEN 'rising'
        WHEN leads.earlier_score - leads.score > 0.05D THEN 'falling'
        ELSE 'steady'
    END IN ('rising', 'falling') THEN CONCAT(
        'Was ', CASE
        WHEN leads.earlier_score >= 0.4D THEN 'A'
        WHEN leads.earlier_score >= 0.3D THEN 'B'
        WHEN leads.earlier_score >= 0.2D THEN 'C'
        WHEN leads.earlier_score >= 0.1D THEN 'D'
        WHEN leads.earlier_score IS NOT NULL THEN 'F'
    END, ' at ',
        FORMAT_NUMBER(100 * leads.earlier_score, 1), '%.',
        COALESCE(CONCAT(' ', CAST(NULL AS STRING)), '')
    ) END AS changes
FROM (SELECT * FROM `leadhive`.`lead_scoring_predicted` WHERE `p_date` = '2022-06-07' AND `p_run` = 'token1') AS leads
LEFT JOIN (SELECT * FROM `leadhive`.`leadhive_scratch_token2` WHERE TRUE) AS explained ON explained.id = leads.id;

-- models/count_grades.sql
SELECT
    grade,
    is_open,
    step,
    COUNT(*) AS leads,
    SUM(CASE WHEN split = 'holdout' THEN 1 ELSE 0 END) AS holdout_leads,
    SUM(CASE WHEN split = 'holdout' THEN label ELSE 0 END) AS holdout_won
FROM (
    SELECT grade, split, label, probability, IF(split = 'open', 1, 0) AS is_open, FLOOR(probability * 1000.0D) AS step
    FROM (SELECT * FROM `leadhive`.`lead_scoring_grade` WHERE `p_date` = '2022-06-07') AS graded
) AS stepped
GROUP BY grade, is_open, step;
