{# Keeps the rows of a query for a while, mostly for the rest of one task. #}
{% from 'macros/tables.sql' import table_properties %}
CREATE {{ 'EXTERNAL ' if dialect.external_scratch }}TABLE {{ table | table }}
STORED AS PARQUET
{{ table_properties({} if dialect.external_scratch else dialect.managed_properties) }}
AS
{{ query }}
