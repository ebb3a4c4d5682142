{# Some columns of a list, in a repeatable order. Hive's strict mode wants a limit. #}
SELECT {{ columns | map('identifier') | join(', ') }}
FROM ({{ rows }}) AS listed
ORDER BY {% for column in by %}{{ column | identifier }} ASC NULLS LAST{{ ', ' if not loop.last }}{% endfor %}

LIMIT {{ limit }}
