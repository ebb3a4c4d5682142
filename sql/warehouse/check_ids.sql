{# Counts the rows, those without an id and the ids that are repeated, with examples.
   With `by`, it does so for each value of that column. With `summed`, it adds up that column as a checksum.
   The columns in `counted` give the number of rows in which they are not NULL. #}
SELECT
    {{ 'value' if by else 0 }} AS value,
    SUM(checksum) AS checksum,
    SUM(copies) AS row_count,
{% for name in counted %}
    SUM({{ name }}) AS {{ name }},
{% endfor %}
    SUM(CASE WHEN id IS NULL THEN copies ELSE 0 END) AS without_id,
    SUM(CASE WHEN id IS NOT NULL AND copies > 1 THEN 1 ELSE 0 END) AS repeated_ids,
    MIN(CASE WHEN copies > 1 THEN id END) AS first_repeated,
    MAX(CASE WHEN copies > 1 THEN id END) AS last_repeated
FROM (
    SELECT id, COUNT(*) AS copies, MIN(value) AS value, SUM(checksum) AS checksum{% for name in counted %}, COUNT({{ name }}) AS {{ name }}{% endfor +%}
    FROM (
        SELECT
{% for name in counted %}
            {{ name }},
{% endfor %}
            CASE WHEN {{ column | identifier }} <> '' THEN {{ column | identifier }} END AS id,
            {{ by | identifier if by else 0 }} AS value,
            {{ summed | identifier if summed else 0 }} AS checksum
        FROM ({{ rows }}) AS checked
    ) AS ids
    GROUP BY id
) AS per_id
{{ 'GROUP BY value' if by }}
