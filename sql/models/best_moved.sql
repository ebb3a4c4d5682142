{# The best of the leads that are rising or falling. #}
SELECT id, score FROM ({{ predicted }}) AS leads WHERE {{ has_moved }} ORDER BY score DESC, id LIMIT {{ limit }}
