{# How many leads have each feature, and how many are won, lost, or labelled with a value that means neither. #}
SELECT
    COUNT(CASE WHEN label < 0 THEN 1 END) AS bad_labels,
    COUNT(CASE WHEN label >= 0 THEN 1 END) AS labelled,
    COUNT(CASE WHEN label = 1 THEN 1 END) AS won
{% for name in features %}
    , COUNT({{ name | identifier }}) AS filled_{{ loop.index0 }}
{% endfor %}
FROM ({{ rows }}) AS leads
