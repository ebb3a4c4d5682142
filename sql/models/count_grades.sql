{# Leads per grade, open ones and others apart, and how many of the held-out ones converted.
   They are counted in `steps` steps of probability, which tells where each grade's best leads begin. #}
SELECT
    grade,
    is_open,
    step,
    COUNT(*) AS leads,
{% if score == 'value' %}
    CAST(SUM(CAST(value AS DECIMAL(28, 4))) AS DOUBLE) AS value,
{% endif %}
    SUM(CASE WHEN split = 'holdout' THEN 1 ELSE 0 END) AS holdout_leads,
    SUM(CASE WHEN split = 'holdout' THEN label ELSE 0 END) AS holdout_won
FROM (
    SELECT grade, split, label, {{ score }}, IF(split = 'open', 1, 0) AS is_open, FLOOR({{ score }} * {{ steps | double }}) AS step
    FROM ({{ graded }}) AS graded
) AS stepped
GROUP BY grade, is_open, step
