{# How many of some ids are users. #}
{% from 'macros/values.sql' import list_of %}
SELECT COUNT(DISTINCT user_id) AS known FROM ({{ users }}) AS population WHERE user_id IN {{ list_of(ids) }}
