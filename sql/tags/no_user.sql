{# A row with every column that a rule can read, to compile the rule against. #}
SELECT
{% for name, type in types.items() %}
    {{ 'CAST(NULL AS ' ~ type ~ ')' if '<' not in type or dialect.casts_to_nested_types else type | null_of }} AS {{ name | identifier }}{{ ',' if not loop.last }}
{% endfor %}
