{# About `share` of the leads, and always the same ones. A smaller share is part of a larger one. #}
{% from 'macros/values.sql' import sampled %}
SELECT {{ columns | map('identifier') | join(', ') }} FROM ({{ rows }}) AS leads WHERE {{ sampled('id', share) }}
