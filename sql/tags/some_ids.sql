{# A few of a query's user ids. #}
SELECT user_id FROM ({{ rows }}) AS part WHERE user_id IS NOT NULL LIMIT {{ limit }}
