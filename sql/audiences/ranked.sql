{# Ranks those whom the filter takes, and keeps the top. With `keeps_all` the others stay, with a leadhive_member of 0.
   A rank counts only those ahead who are not held back. So the list is as long as was asked for, and being held back
   changes nobody's own chance to be among the top, which keeps the two groups alike. #}
{% set groups = ['leadhive_matches'] * keeps_all + ['leadhive_group'] * (audience.per is not none) %}
{% set order = ['leadhive_worth DESC'] if audience.rank_by else ['grade', score ~ ' DESC'] if is_of_leads else [] %}
{% set window = ('PARTITION BY ' ~ groups | join(', ') if groups else '') ~ ' ORDER BY ' ~ (order + ['leadhive_id']) | join(', ') %}
{% set is_member = 'leadhive_matches = 1' ~ (' AND leadhive_rank <= ' ~ audience.top if audience.top else '') %}
SELECT ranked.*, IF({{ is_member }}, 1, 0) AS leadhive_member
FROM (
    SELECT
        members.*,
{% if not is_ranked %}
        CAST(NULL AS BIGINT)
{%- elif audience.control %}
        leadhive_held + SUM(1 - leadhive_held) OVER ({{ window }} ROWS UNBOUNDED PRECEDING)
{%- else %}
        ROW_NUMBER() OVER ({{ window }})
{%- endif %} AS leadhive_rank
    FROM ({{ members }}) AS members
{% if not keeps_all %}
    WHERE leadhive_matches = 1
{% endif %}
) AS ranked
{% if not keeps_all %}
WHERE {{ is_member }}
{% endif %}
