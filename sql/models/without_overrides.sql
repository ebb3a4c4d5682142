{# Completes the rows of a team's own grade.sql, which knows of no overrides. #}
SELECT graded.*, grade AS model_grade, CAST(NULL AS STRING) AS `override` FROM ({{ rows }}) AS graded
