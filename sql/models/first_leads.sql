{# Some columns of at most `limit` leads. #}
SELECT {{ columns | map('identifier') | join(', ') }} FROM ({{ rows }}) AS leads LIMIT {{ limit }}
