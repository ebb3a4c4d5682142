{# Makes the server compile a query, or a piece of the YAML's SQL on it. It gives no row, so nothing is read. #}
{% from 'macros/values.sql' import is_true %}
SELECT ({{ value }}
) AS value, {{ is_true(condition) }} AS holds
FROM ({{ rows }}) AS leads
LIMIT 0
