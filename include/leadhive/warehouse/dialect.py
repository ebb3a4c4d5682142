"""All that differs between Apache Hive and Spark's HiveServer2."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    name: str
    session_settings: Mapping[str, str]
    # For a session that only reads, and mostly a few rows.
    page_settings: Mapping[str, str]
    # Some Hive distributions make a plain table transactional, which other engines cannot read.
    # Spark refuses EXTERNAL without a location.
    external_tables: bool
    # Without CASCADE, Hive reads a new column of a rewritten old partition as NULL. Spark refuses the word.
    cascades_new_columns: bool
    # Spark calls a Hive function faster if no argument can be NULL.
    prefers_nan_arguments: bool
    # Hive merges a subquery into the one that reads it, so a column's expression is computed at every use.
    repeats_subquery_columns: bool


HIVE = Dialect(
    name="hive",
    session_settings={
        "hive.stats.autogather": "false",
        "hive.compute.query.using.stats": "false",
        "hive.exec.dynamic.partition.mode": "nonstrict",
    },
    # For a plain read, cost-based planning and holding the rows back only add time.
    page_settings={"hive.cbo.enable": "false", "hive.fetch.task.caching": "false"},
    external_tables=True,
    cascades_new_columns=True,
    prefers_nan_arguments=False,
    repeats_subquery_columns=True,
)
SPARK = Dialect(
    name="spark",
    session_settings={
        # With Spark's own writer, overwrites of different partitions at the same time lose data.
        "spark.sql.hive.convertInsertingPartitionedTable": "false",
        "hive.exec.dynamic.partition.mode": "nonstrict",
        # A bad cast or a division by zero gives NULL, as on Hive.
        "spark.sql.ansi.enabled": "false",
    },
    page_settings={},
    external_tables=False,
    cascades_new_columns=False,
    prefers_nan_arguments=True,
    repeats_subquery_columns=False,
)


def dialect_of(server_name: str) -> Dialect:
    return SPARK if "spark" in server_name.lower() else HIVE
