{# One of leadhive's tables: plain Parquet, whose files go when a partition is dropped. #}
{% from 'macros/tables.sql' import table_properties %}
CREATE {{ 'EXTERNAL ' if dialect.external_tables }}TABLE IF NOT EXISTS {{ table.name | table }} (
{% for column in table.columns %}
    {{ column.name | identifier }} {{ column.type }}{{ ' COMMENT ' ~ column.comment | comment if column.comment }}{{ ',' if not loop.last }}
{% endfor %}
)
COMMENT {{ table.comment | comment }}
{% if table.partition_keys %}
PARTITIONED BY ({% for key in table.partition_keys %}{{ key | identifier }} STRING{{ ', ' if not loop.last }}{% endfor %})
{% endif %}
STORED AS PARQUET
{{ table_properties(properties if dialect.external_tables else dict(properties, **dialect.managed_properties)) }}
