{# Each lead's grade and score on both sides of a comparison. A side that does not score it has NULL. #}
{% set grade = grade | identifier %}
SELECT
{% if before %}
    COALESCE(later.id, earlier.id) AS id,
    earlier.{{ grade }} AS leadhive_before,
    earlier.{{ score }} AS leadhive_score_before,
{% else %}
    later.id,
    CAST(NULL AS STRING) AS leadhive_before,
    CAST(NULL AS DOUBLE) AS leadhive_score_before,
{% endif %}
    later.{{ grade }} AS leadhive_after,
    later.{{ score }} AS leadhive_score_after
FROM ({{ after }}) AS later
{% if before %}
FULL OUTER JOIN ({{ before }}) AS earlier ON earlier.id = later.id
{% endif %}
