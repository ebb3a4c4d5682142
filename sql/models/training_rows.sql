{# The labelled rows that are not held out. #}
{% from 'macros/grades.sql' import split_of %}
SELECT * FROM ({{ rows }}) AS leads WHERE {{ split_of('leads', version) }} = 'train'
