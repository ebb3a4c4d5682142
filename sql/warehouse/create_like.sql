{# An empty table into which another one's partitions can be moved. #}
CREATE EXTERNAL TABLE {{ table | table }} LIKE {{ like | table }} TBLPROPERTIES ('external.table.purge' = 'true')
