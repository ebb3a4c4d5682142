{# The number of rows of each query, by its place from 1. One without rows is not listed. #}
SELECT place, COUNT(*) AS row_count
FROM (
{% for query in queries %}
    SELECT {{ loop.index }} AS place FROM ({{ query }}) AS day_{{ loop.index }}{{ ' UNION ALL' if not loop.last }}
{% endfor %}
) AS days
GROUP BY place
