{# The best of the leads that are rising or falling, each with a row of its features now and one of the earlier day's.
   With the LIMIT, the server knows that they are few, and so sorts neither day. #}
{% for rows in (later, earlier) %}
SELECT leads.id, {{ loop.index0 }} AS leadhive_is_earlier{% for name in features %}, leads.{{ name | identifier }}{% endfor +%}
FROM ({{ rows }}) AS leads
JOIN (
    SELECT id, score FROM ({{ predicted }}) AS leads WHERE {{ has_moved }} ORDER BY score DESC, id LIMIT {{ limit }}
) AS moved ON moved.id = leads.id
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
