{# The leads in `moved`, each with a row of its features now and one of the earlier day's. #}
{% for rows in (later, earlier) %}
SELECT leads.id, {{ loop.index0 }} AS leadhive_is_earlier{% for name in features %}, leads.{{ name | identifier }}{% endfor +%}
FROM ({{ rows }}) AS leads
JOIN ({{ moved }}) AS moved ON moved.id = leads.id
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
