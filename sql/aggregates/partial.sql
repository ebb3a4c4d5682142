{# One row per user and day, with every measure that the statistics need, such as a count or a sum, in one scan.
   `events` are a source's rows. macros/measures.sql has the expression for each kind of measure.
   Where logins tell the user later, the rows are kept `apart` by the events' own ids instead.
   To count each value's events, they are also kept apart by those `values`. #}
{% from 'macros/days.sql' import day_number_of, day_of %}
SELECT
    CAST(events.{{ user | identifier }} AS STRING) AS user_id
    , {{ day_number_of(source) }} AS day_number
{% for name, expression in columns.items() %}
    , {{ expression }} AS {{ name }}
{% endfor %}
FROM ({{ events }}) AS events
{% if not apart %}
WHERE CAST(events.{{ user | identifier }} AS STRING) <> ''
{% endif %}
GROUP BY events.{{ user | identifier }}, {{ day_of(source) }}{% for name in apart + values %}, {{ name }}{% endfor %}
