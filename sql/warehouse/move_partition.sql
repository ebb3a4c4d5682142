{# Moves a partition, with its files, into another table. #}
{% from 'macros/partitions.sql' import spec %}
ALTER TABLE {{ to | table }} EXCHANGE {{ spec(partition) }} WITH TABLE {{ table | table }}
