"""All that differs between the versions of Apache Hive and Spark's HiveServer2."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from leadhive.errors import LeadhiveError


@dataclass(frozen=True)
class Dialect:
    """The defaults are those of Hive 4."""

    name: str
    session_settings: Mapping[str, str]
    # For a session that only reads, and mostly a few rows.
    page_settings: Mapping[str, str]
    # For a session that runs a model as plain SQL. They change only the speed.
    model_settings: Mapping[str, str]
    # For a session that calls the UDF.
    udf_settings: Mapping[str, str] = field(default_factory=dict)
    # For a session that reads an expensive column of a subquery several times.
    layer_settings: Mapping[str, str] = field(default_factory=dict)
    # Some Hive distributions make a plain table transactional, which other engines cannot read.
    # Spark refuses EXTERNAL without a location.
    external_tables: bool = True
    # The same for a table that is created from a query, which Hive 3 cannot make external.
    external_scratch: bool = True
    # Without CASCADE, Hive reads a new column of a rewritten old partition as NULL. Spark refuses the word.
    cascades_new_columns: bool = True
    # Spark calls a Hive function faster if no argument can be NULL.
    prefers_nan_arguments: bool = False
    # Hive merges a subquery into the one that reads it, so a column's expression is computed at every use.
    repeats_subquery_columns: bool = True
    # Spark runs a model faster if each input is first turned into a whole number.
    compares_whole_numbers: bool = False
    has_temporary_views: bool = False
    # In local mode, Tez does not copy an added file to where a script runs.
    copies_local_files: bool = False
    # Session settings on which the results depend, and not only the speed.
    required_settings: Mapping[str, str] = field(default_factory=dict)
    # For a table that is not external.
    managed_properties: Mapping[str, str] = field(default_factory=dict)
    # Hive 3 ignores external.table.purge, and leaves the files of what is dropped.
    purges_external_tables: bool = True
    # Hive 3 keeps a partition's old rows if the query that overwrites it gives none.
    overwrites_with_no_rows: bool = True
    # By default, Tez fails a job that has over 120 counters, of which each part adds some.
    limits_parts_of_a_job: bool = True
    writes_unions_to_subfolders: bool = True
    # To ARRAY, MAP and STRUCT.
    casts_to_nested_types: bool = True
    # Spark's TIMESTAMP is an instant, which it spells in the session's zone. Hive's is what a clock shows.
    has_instants: bool = False
    # A quick hash of several values. The engines' differ, so it may only be compared with itself.
    row_hash: str = "MURMUR_HASH"
    casts_nested_to_text: bool = False


# Hive would answer a count from statistics that may be stale.
_FRESH_COUNTS = {"hive.compute.query.using.stats": "false"}

HIVE = Dialect(
    name="hive",
    # Unlike Spark, Hive does not compress by default.
    session_settings={"hive.stats.autogather": "false", "parquet.compression": "SNAPPY"},
    # Where a vectorized expression reuses a column, CASE fails or gives wrong values (HIVE-28880, HIVE-29598).
    required_settings={**_FRESH_COUNTS, "hive.vectorized.reuse.scratch.columns": "false"},
    # For a plain read, cost-based planning and holding the rows back only add time.
    page_settings={"hive.cbo.enable": "false", "hive.fetch.task.caching": "false"},
    # Both only add to the time that planning takes.
    model_settings={"hive.cbo.enable": "false", "hive.materializedview.rewriting.sql": "false"},
    # Cost-based planning would put the column's expression in each place that reads it.
    layer_settings={"hive.cbo.enable": "false"},
)
HIVE_3 = replace(
    HIVE,
    # A join that merges two grouped subqueries fails on the results of MIN and MAX.
    session_settings={**HIVE.session_settings, "hive.auto.convert.sortmerge.join": "false"},
    # Vectorized, Hive 3.1.3 gives 0 for an expression that is cast to a like type, as in CAST(n + 1 AS INT).
    required_settings={**_FRESH_COUNTS, "hive.vectorized.execution.enabled": "false"},
    external_tables=False,
    external_scratch=False,
    managed_properties={"transactional": "false"},
    purges_external_tables=False,
    overwrites_with_no_rows=False,
    casts_to_nested_types=False,
)
# With hive.strict.managed.tables, a table is external or transactional. Only Hive reads the scratch tables.
HIVE_3_TRANSACTIONAL = replace(
    HIVE_3,
    external_tables=True,
    managed_properties={"transactional": "true", "transactional_properties": "insert_only"},
)
SPARK = Dialect(
    name="spark",
    session_settings={
        # Or DESCRIBE cuts a struct short after 25 fields.
        "spark.sql.debug.maxToStringFields": "100000",
        # The JVM only interprets a longer method. With this limit, Spark generates several short ones instead.
        "spark.sql.codegen.hugeMethodLimit": "8000",
        # LOWER as in Java, and so as on Hive. Spark 4's own takes seconds to set up in each process.
        "spark.sql.icu.caseMappings.enabled": "false",
    },
    required_settings={
        # With Spark's own writer, overwrites of different partitions at the same time lose data.
        "spark.sql.hive.convertInsertingPartitionedTable": "false",
        # A bad cast or a division by zero gives NULL, as on Hive.
        "spark.sql.ansi.enabled": "false",
    },
    page_settings={},
    model_settings={
        # As one method for the whole stage, the model is too long for the JVM to compile.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.methodSplitThreshold": "4000",
        "spark.sql.subexpressionElimination.enabled": "false",
        # Below a join, each input that is renamed would double what the planner infers from the leads' fingerprint.
        "spark.sql.constraintPropagation.enabled": "false",
        "spark.sql.ui.explainMode": "simple",
    },
    # One method for a stage with dozens of features takes the JVM longer to compile than to run, and anew each day.
    udf_settings={"spark.sql.codegen.wholeStage": "false"},
    external_tables=False,
    external_scratch=False,
    cascades_new_columns=False,
    prefers_nan_arguments=True,
    repeats_subquery_columns=False,
    compares_whole_numbers=True,
    has_temporary_views=True,
    copies_local_files=True,
    has_instants=True,
    row_hash="HASH",
    casts_nested_to_text=True,
    limits_parts_of_a_job=False,
    writes_unions_to_subfolders=False,
)


def dialect_of(name: str, version: str, setting: Callable[[str], str | None]) -> Dialect:
    if "spark" in name.lower():
        return SPARK
    if "hive" in name.lower() and version.startswith(("0.", "1.", "2.")):
        raise LeadhiveError(
            f"The server is {name} {version}, which leadhive does not support. Connect to Hive 3.1 or 4, "
            "or to the Thrift server of Spark 3.5 or 4, which can use the same metastore."
        )
    if not version.startswith("3."):
        return HIVE
    return HIVE_3_TRANSACTIONAL if setting("hive.strict.managed.tables") == "true" else HIVE_3
