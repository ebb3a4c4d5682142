{# The rows of several queries that have the same columns. #}
{{ queries | join('\nUNION ALL\n') }}
