{# A statistic that daily partials cannot give. Of equally frequent values, the lowest wins. #}
{% from 'macros/days.sql' import and_where %}
{% from 'macros/values.sql' import as_id %}
{% set per_value %}
SELECT {{ as_id(user | identifier, user_type) }} AS user_id, {{ tag.of | identifier }} AS seen, COUNT(*) AS times
FROM ({{ rows }}) AS events
WHERE {{ tag.of | identifier }} IS NOT NULL {{ and_where(tag.where) }}
GROUP BY {{ as_id(user | identifier, user_type) }}, {{ tag.of | identifier }}
{% endset %}
{% if tag.aggregate == 'count_distinct' %}
SELECT user_id, COUNT(*) AS {{ name | identifier }} FROM ({{ per_value }}) AS per_value GROUP BY user_id
{% else %}
SELECT user_id, seen AS {{ name | identifier }}
FROM (
    SELECT user_id, seen, ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY times DESC, seen) AS place
    FROM ({{ per_value }}) AS per_value
) AS ranked
WHERE place = 1
{% endif %}
