{# What has become of the leads that were still open when they were graded on earlier days.
   `results` has id and label, and for a horizon that starts on the day scored, starts_on. #}
{% from 'macros/values.sql' import list_of %}
SELECT
    graded.p_date AS graded_on,
    graded.grade,
    COUNT(*) AS leads,
    SUM(CASE WHEN results.label = 1 THEN 1 ELSE 0 END) AS won,
    SUM(CASE WHEN results.label = 0 THEN 1 ELSE 0 END) AS lost,
    SUM(CASE WHEN results.label = 1 THEN 1 ELSE 0 END) / COUNT(*) AS conversion_rate
FROM (SELECT id, grade, p_date FROM {{ table | table }} WHERE p_date IN {{ list_of(days) }} AND split = 'open') AS graded
LEFT JOIN (SELECT * FROM ({{ results }}) AS all_results WHERE label IN (0, 1)) AS results
    ON results.id = graded.id{{ ' AND results.starts_on = graded.p_date' if label.is_each_day }}
GROUP BY graded.p_date, graded.grade
