{# Turns margins into calibrated probabilities or, for several classes, the most probable class and its probability.
   Nine decimals hide the last bit of EXP, in which the engines differ. #}
SELECT
    id,
{% for name in keep %}
    {{ name | identifier }},
{% endfor %}
{% if classes %}
{% set margins = range(classes) | map('string') | map('replace', '', 'margin_', 1) | list %}
{% set highest = 'GREATEST(' ~ margins | join(', ') ~ ')' %}
    CASE {% for margin in margins %}WHEN {{ margin }} = {{ highest }} THEN {{ loop.index0 }} {% endfor %}END AS predicted_class,
    FLOOR(1e9D / ({% for margin in margins %}EXP({{ margin }} - {{ highest }}){{ ' + ' if not loop.last }}{% endfor %}) + 0.5D) / 1e9D AS probability
{% elif calibration.of_amount %}
    CAST(NULL AS INT) AS predicted_class,
    {# An amount has four decimals, which leaves a BIGINT room for its size. #}
    FLOOR(1e4D * ({{ calibration.slope | double }} * {{ 'EXP(margin)' if calibration.of_amount == 'exp' else 'margin' }} + {{ calibration.intercept | double }}) + 0.5D) / 1e4D AS probability
{% else %}
{% set rate = 'LEAST(GREATEST(margin, ' ~ calibration.floor | double ~ '), ' ~ (1 - calibration.floor) | double ~ ')' %}
{% set odds = 'LN(' ~ rate ~ ' / (1D - ' ~ rate ~ '))' if calibration.of_rate else 'margin' %}
    CAST(NULL AS INT) AS predicted_class,
    CASE WHEN margin IS NOT NULL THEN
        FLOOR(1e9D / (1D + EXP(-({{ calibration.slope | double }} * {{ odds }} + {{ calibration.intercept | double }}))) + 0.5D) / 1e9D
    END AS probability
{% endif %}
FROM {{ margins_table | table }}
