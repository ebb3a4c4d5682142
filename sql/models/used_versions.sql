{# The versions that scored the days which a table still holds. #}
SELECT DISTINCT model_version FROM {{ table | table }} WHERE p_date IS NOT NULL
