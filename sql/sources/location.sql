{# What the metastore knows of a table or of one partition, its folder among that. #}
{% from 'macros/partitions.sql' import spec %}
DESCRIBE FORMATTED {{ table | table }} {{ spec(partition) if partition }}
