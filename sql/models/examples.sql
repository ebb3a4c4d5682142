{# For each move between two grades, the leads whose score changes most, with their features. #}
{% set change = 'ABS(leadhive_score_after - leadhive_score_before)' %}
SELECT ranked.*{% for name in features %}, featured.{{ name | identifier }}{% endfor %}

FROM (
    SELECT
        moved.*,
        {{ change }} AS leadhive_change,
        ROW_NUMBER() OVER (PARTITION BY leadhive_before, leadhive_after ORDER BY {{ change }} DESC, id) AS leadhive_place
    FROM ({{ moved }}) AS moved
    WHERE leadhive_before <> leadhive_after
) AS ranked
JOIN ({{ featured }}) AS featured ON featured.id = ranked.id
WHERE ranked.leadhive_place <= {{ each }}
