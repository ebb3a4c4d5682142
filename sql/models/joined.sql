{# A second source's columns by its key. With `anchors`, `rows` are its whole history, and each key gets the row that
   it had on each of the leads' own days. #}
{% from 'macros/days.sql' import and_where, day_of %}
{% from 'macros/values.sql' import as_id, days_from %}
SELECT
    {{ 'leadhive_key, leadhive_day' if anchors else as_id(key | identifier, key_type) ~ ' AS leadhive_key' }}
{% for name, column in columns.items() %}
    , {{ column | operand }} AS {{ ('leadhive_from_' ~ name) | identifier }}
{% endfor %}
{% if anchors %}
FROM (
    SELECT
        history.*, anchors.leadhive_key, anchors.leadhive_day,
        RANK() OVER (
            PARTITION BY anchors.leadhive_key, anchors.leadhive_day
            ORDER BY {{ source.day | identifier if source.days_sort_as_text else day_of(source) }} DESC
                {{- ', ' ~ source.order_by | identifier ~ ' DESC' if source.order_by }}
        ) AS leadhive_age
    FROM ({{ rows }}) AS history
    JOIN ({{ anchors }}) AS anchors ON anchors.leadhive_key = {{ as_id(key | identifier, key_type) }}
    WHERE {{ days_from(day_of(source), 'anchors.leadhive_day') }}
        {{ '=' if source.holds == 'daily' and not source.allow_missing_days else '>=' }} {{ source.lag_days }}
) AS ranked
WHERE leadhive_age = 1 {{ and_where(source.where) }}
{% else %}
FROM ({{ rows }}) AS other
{% endif %}
