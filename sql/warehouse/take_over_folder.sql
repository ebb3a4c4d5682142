{# A managed table in the place of an external one that was dropped. Dropping this one removes the files left there. #}
{% from 'macros/tables.sql' import table_properties %}
CREATE TABLE {{ table | table }} (unused STRING)
STORED AS PARQUET
{{ table_properties(dialect.managed_properties) }}
