-- The demo's task lead_scoring.featurize for 2022-06-07, on Spark. Written by `make docs-sql`, which evens out names and bounds.

-- models/features.sql
SELECT
    CAST(`lead_id` AS STRING) AS id
    , CASE WHEN CAST(`user_id` AS STRING) <> '' AND LOWER(COALESCE(CAST(`user_id` AS STRING), '')) NOT IN ('null', 'undefined', 'anonymous', 'unknown', 'none', 'nan', 'n/a', '(null)', '(not set)', '[object object]', '00000000-0000-0000-0000-000000000000') THEN CAST(`user_id` AS STRING) END AS user_id
    , '2022-06-07' AS starts_on
    , CASE
        WHEN (`converted` = 1L OR FALSE) THEN 1
        WHEN (`converted` = 0L OR FALSE) THEN 0
        WHEN `converted` IS NOT NULL THEN -1
    END AS label
    , CASE WHEN TRIM(CAST(`acquisition_channel` AS STRING)) <> '' THEN TRIM(CAST(`acquisition_channel` AS STRING)) END AS `acquisition_channel`
    , CASE WHEN TRIM(CAST(`company_size` AS STRING)) <> '' THEN TRIM(CAST(`company_size` AS STRING)) END AS `company_size`
    , CASE WHEN TRIM(CAST(`industry` AS STRING)) <> '' THEN TRIM(CAST(`industry` AS STRING)) END AS `industry`
    , CASE WHEN ABS(CAST(`completed_form` AS DOUBLE)) <= 1e38D THEN CAST(`completed_form` AS DOUBLE) END AS `completed_form`
    , CASE WHEN ABS(CAST(`visited_pricing` AS DOUBLE)) <= 1e38D THEN CAST(`visited_pricing` AS DOUBLE) END AS `visited_pricing`
    , CASE WHEN ABS(CAST(`registered_for_webinar` AS DOUBLE)) <= 1e38D THEN CAST(`registered_for_webinar` AS DOUBLE) END AS `registered_for_webinar`
    , CASE WHEN ABS(CAST(`attended_webinar` AS DOUBLE)) <= 1e38D THEN CAST(`attended_webinar` AS DOUBLE) END AS `attended_webinar`
    , CASE
        WHEN INSTR(LOWER(TRIM(CAST(`job_title` AS STRING))), 'manager') > 0 THEN 1D
        WHEN INSTR(LOWER(TRIM(CAST(`job_title` AS STRING))), 'director') > 0 THEN 1D
        WHEN INSTR(LOWER(TRIM(CAST(`job_title` AS STRING))), 'supervisor') > 0 THEN 1D
        WHEN `job_title` IS NOT NULL THEN 0D
    END AS `is_manager`
    , CAST(DATEDIFF(CAST('2022-06-07' AS DATE), CAST(CASE WHEN SUBSTR(CAST(`signed_up_on` AS STRING), 5, 1) = '-' AND SUBSTR(CAST(`signed_up_on` AS STRING), 8, 1) = '-' THEN SUBSTR(CAST(`signed_up_on` AS STRING), 1, 10) ELSE REGEXP_REPLACE(CAST(`signed_up_on` AS STRING), '^([0-9]{4})[^0-9]?([0-9]{2})[^0-9]?([0-9]{2}).*', '$1-$2-$3') END AS DATE)) AS DOUBLE) AS `lead_age`
FROM (
    SELECT * FROM `demo`.`leads`
    WHERE `p_date` >= '2022-06-07' AND `p_date` < '2022-06-08'
) AS leads;
