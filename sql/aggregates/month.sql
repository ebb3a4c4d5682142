{# A month's rows of partial.sql as one for each user, which stands on the month's `last` day.
   For each count it keeps on how many days there were events, and how long before that day the outermost were. #}
SELECT
    {{ keys | join(', ') }}, {{ last }} AS day_number
{% for name, expression in measures.items() %}
    , {{ expression }} AS {{ name }}
{% endfor %}
{% for name in counts %}
    , COUNT(CASE WHEN {{ name }} > 0 THEN 1 END) AS {{ name }}_days
    , {{ last }} - MAX(CASE WHEN {{ name }} > 0 THEN leadhive_day END) AS {{ name }}_newest
    , {{ last }} - MIN(CASE WHEN {{ name }} > 0 THEN leadhive_day END) AS {{ name }}_oldest
{% endfor %}
FROM (SELECT per_day.*, day_number AS leadhive_day FROM ({{ days }}) AS per_day) AS days
GROUP BY {{ keys | join(', ') }}
