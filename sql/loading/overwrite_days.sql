{# Replaces these days with a file's rows. Where the server wants every partition named, each gets its own INSERT. #}
{% set columns %}
{% for name, type in stored.items() %}
    CAST({{ name | identifier if name in given else 'NULL' }} AS {{ type }}) AS {{ name | identifier }}{{ ',' if not loop.last }}
{% endfor %}
{% endset %}
{% if is_dynamic %}
INSERT OVERWRITE TABLE {{ table | table }} PARTITION (p_date)
SELECT
{{ columns }}    , p_date
FROM {{ staged | table }}
WHERE p_date BETWEEN {{ days | first | literal }} AND {{ days | last | literal }}
{% else %}
FROM {{ staged | table }}
{% for day in days %}
INSERT OVERWRITE TABLE {{ table | table }} PARTITION (p_date = {{ day | literal }})
SELECT
{{ columns }}WHERE p_date = {{ day | literal }}
{% endfor %}
{% endif %}
