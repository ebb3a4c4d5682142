{# The day's probabilities, beside the earlier ones that a trend is measured against. `earlier` is a query, whose ids
   may be repeated unless it `is_published`. Without one, leads that `never_change` are their own earlier selves. #}
SELECT
    today.*,
{% if not has_reasons %}
    CAST(NULL AS STRING) AS reasons,
{% endif %}
    {{ 'earlier.' ~ (score if is_published else 'probability') if earlier else 'today.probability' if never_change else 'CAST(NULL AS DOUBLE)' }} AS earlier_probability
FROM ({{ today }}) AS today
{% if earlier and is_published %}
LEFT JOIN ({{ earlier }}) AS earlier ON earlier.id = today.id
{% elif earlier %}
LEFT JOIN (SELECT id, MAX(probability) AS probability FROM ({{ earlier }}) AS scores GROUP BY id) AS earlier
    ON earlier.id = today.id
{% endif %}
