{# The results of one lead, or of all leads of one user, on some days. #}
{% from 'macros/values.sql' import list_of %}
SELECT *
FROM {{ table | table }}
WHERE p_date IN {{ list_of(days) }} AND (id = {{ id | literal }} OR user_id = {{ id | literal }})
ORDER BY p_date DESC, {{ score }} DESC, id
LIMIT {{ limit }}
