{# The leads that are rising or falling. With a `limit`, only the best, for which Hive needs a job. #}
SELECT id, score FROM ({{ predicted }}) AS leads WHERE {{ has_moved }}
{% if limit %}
ORDER BY score DESC, id LIMIT {{ limit }}
{% endif %}
