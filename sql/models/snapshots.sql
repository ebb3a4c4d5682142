{# The leads of several days, each row with how many days ago that was.
   Without DISTRIBUTE BY, Tez would write the parts to subfolders, which a later insert can replace. #}
SELECT *
FROM (
{% for days_ago, rows in days %}
    SELECT id, user_id, label, {{ days_ago }} AS leadhive_days_ago{% for name in features %}, {{ name | identifier }}{% endfor %}

    FROM ({{ rows }}) AS day_{{ loop.index }}
{% if not loop.last %}
    UNION ALL
{% endif %}
{% endfor %}
) AS days
{{ 'DISTRIBUTE BY id' if dialect.writes_unions_to_subfolders }}
