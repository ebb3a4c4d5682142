{# A statistic that daily partials cannot give. Of equally frequent values, the lowest wins. #}
{% from 'macros/days.sql' import and_where %}
{% from 'macros/values.sql' import as_id, text %}
{% set per_value %}
SELECT {{ as_id(user | identifier, user_type) }} AS user_id, {{ of | operand }} AS seen, COUNT(*) AS times
FROM ({{ rows }}) AS events
WHERE {{ of | operand }} IS NOT NULL {{ and_where(where) }}
GROUP BY {{ as_id(user | identifier, user_type) }}, {{ of | operand }}
{% endset %}
{% if tag.aggregate == 'count_distinct' %}
SELECT user_id, COUNT(*) AS {{ name | identifier }} FROM ({{ per_value }}) AS per_value GROUP BY user_id
{% else %}
{% if tag.aggregate == 'top' %}
SELECT user_id, CONCAT_WS(', '{% for place in range(1, tag.n + 1) %}, MAX(CASE WHEN place = {{ place }} THEN {{ text('seen', kind) }} END){% endfor %}) AS {{ name | identifier }}
{% else %}
SELECT user_id, seen AS {{ name | identifier }}
{% endif %}
FROM (
    SELECT user_id, seen, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, seen) AS place
    FROM ({{ per_value }}) AS per_value
) AS ranked
WHERE place <= {{ tag.n or 1 }}
{{ 'GROUP BY user_id' if tag.n }}
{% endif %}
