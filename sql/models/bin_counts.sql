{# Leads per bin of each column, for drift, among about `share` of the leads. NULL is bin -1. #}
{% from 'macros/values.sql' import sampled %}
SELECT leadhive_name AS name, leadhive_bin AS bin, COUNT(*) AS leads
FROM (SELECT * FROM ({{ rows }}) AS all_leads WHERE {{ sampled('id', share) }}) AS leads
LATERAL VIEW EXPLODE(MAP(
{% for name, bins in columns.items() %}
{% set value = name | identifier %}
    {{ name | literal }}, CASE WHEN {{ value }} IS NULL THEN -1
{% for edge in bins.edges %}
        WHEN {{ value }} <= {{ edge | double }} THEN {{ loop.index0 }}
{% endfor %}
{% for category in bins.categories %}
        WHEN {{ value }} = {{ category | literal }} THEN {{ loop.index0 }}
{% endfor %}
        ELSE {{ bins.edges | length + bins.categories | length }} END{{ ',' if not loop.last }}
{% endfor %}
)) binned AS leadhive_name, leadhive_bin
GROUP BY leadhive_name, leadhive_bin
