{# The list as people get it: without those who are held back, and with reasons in plain words. #}
{% from 'audiences/reasons.sql' import in_words, taken_apart %}
SELECT
    leadhive_rank AS `rank`,
    leadhive_id AS {{ id_column }}
{% for column in columns %}
    , {{ in_words(yes_or_no) if explains and column == 'reasons' else column | identifier }} AS {{ column | identifier }}
{% endfor %}
FROM (
    SELECT audience.*{{ taken_apart('reasons') if explains }}
    FROM ({{ rows }}) AS audience
    WHERE leadhive_chosen = 1 AND leadhive_held = 0
) AS chosen
