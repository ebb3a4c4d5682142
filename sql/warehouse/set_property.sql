{# Records a fact about a table, such as that it was migrated. #}
ALTER TABLE {{ table | table }} SET TBLPROPERTIES ({{ key | literal }} = {{ value | literal }})
