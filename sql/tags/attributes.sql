{# A source's user ids, with the columns that are tags. #}
{% from 'macros/values.sql' import as_id %}
SELECT
    {{ as_id(user | identifier, user_type) }} AS user_id
{% for name, column in columns.items() %}
    , {{ column | operand }} AS {{ name | identifier }}
{% endfor %}
FROM ({{ rows }}) AS source
