{# Makes the server compile a piece of the YAML's SQL. It gives no row, so nothing is read. #}
{% from 'macros/values.sql' import is_true %}
SELECT ({{ value }}
) AS value, {{ is_true(condition) }} AS holds
FROM ({{ rows }}) AS leads
LIMIT 0
