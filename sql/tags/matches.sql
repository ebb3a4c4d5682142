{# How many users have a row in each query that was joined to them. #}
SELECT {% for name in markers %}COUNT({{ name }}) AS {{ name }}{{ ', ' if not loop.last }}{% endfor %}

FROM {{ table | table }}
