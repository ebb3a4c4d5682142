"""Brings rows from the task to the server: a few as VALUES, many as Parquet in the staging location."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from leadhive.errors import LeadhiveError
from leadhive.templating.types import Column
from leadhive.warehouse import storage
from leadhive.warehouse.run import Run
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import SCRATCH_PREFIX, new_token
from leadhive.warehouse.tables import Table, create
from leadhive.warehouse.writing import count, read

# Hive plans each value as an expression, which gets slow beyond this.
MAX_VALUES = 2_000
_SQL_TYPES = {"string": "string", "int64": "bigint", "double": "double", "bool": "boolean"}
_TIME_TYPES = {"date32[day]": "date", "timestamp[us]": "timestamp"}


def sql_type(arrow_type: pa.DataType) -> str:
    return (_SQL_TYPES | _TIME_TYPES)[str(arrow_type)]


@contextmanager
def staged(
    run: Run,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    row_count: int,
    name: str | None = None,
    *,
    without_job: bool = False,
) -> Iterator[str]:
    """A table with the rows, until the block ends. Dates and times are text: Parquet readers disagree on them.

    A table with a `name` is the caller's to drop. VALUES and COUNT each start a job on Hive. So `without_job`, even a
    few rows go as a file, and are counted by fetching a 1 for each.
    """
    schema = pa.schema([field.with_type(pa.string()) if str(field.type) in _TIME_TYPES else field for field in schema])
    columns = [Column(field.name, sql_type(field.type)) for field in schema]
    scratch = run.warehouse.scratch_name() if not name else run.warehouse.own(SCRATCH_PREFIX + new_token())
    table = Table(name or scratch, "Rows on their way in", columns, partition_keys=())
    batches = (batch.cast(schema) for batch in batches)
    if row_count * len(columns) <= MAX_VALUES and not without_job:
        create(run.warehouse, table)
        if rows := [row for batch in batches for row in batch.to_pylist()]:
            # The rows are people's data, which no erasure could take out of a log.
            was_hidden, run.warehouse.hides_statements = run.warehouse.hides_statements, True
            try:
                run.warehouse.run("loading/insert_values.sql", table=table, rows=rows)
            finally:
                run.warehouse.hides_statements = was_hidden
        yield table.name
        return
    folder = storage.location(run.project, "staging") / scratch
    try:
        # Hive 3 cannot read the empty dictionary that a column of NULLs would get.
        with (
            (folder / "rows.parquet").open("wb") as file,
            pq.ParquetWriter(file, schema, use_dictionary=False) as writer,
        ):
            for batch in batches:
                writer.write_batch(batch)
        _attach(run, table, folder.on_server, row_count, without_job)
        yield table.name
    finally:
        folder.remove()


@contextmanager
def staged_stream(run: Run, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[str, int]]:
    """The same for rows whose number is not known before, with that number. They wait on disk."""
    with tempfile.TemporaryFile() as file:
        row_count = 0
        with pa.ipc.new_stream(file, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for batch in batches:
                writer.write_batch(batch)
                row_count += batch.num_rows
        file.seek(0)
        with staged(run, schema, pa.ipc.open_stream(file), row_count) as table:
            yield table, row_count


def _attach(run: Run, table: Table, url: str, row_count: int, without_job: bool) -> None:
    advice = (
        "Set `staging` to a folder that both Airflow and the server can read, such as hdfs:// or s3://, with "
        "`on_server` if the server spells it differently. Under authorization, the Hive login must own that folder."
    )
    try:
        run.warehouse.run("loading/create_staged.sql", table=table, location=url)
        rows = read(run.warehouse, table.name, {})
        if without_job:
            seen = len(run.warehouse.rows("warehouse/any_row.sql", rows=rows, most=row_count + 1))
        else:
            seen = count(run.warehouse, rows)
    except SqlError as error:
        problem = f"The server cannot read {url}. {advice}"
        raise LeadhiveError(f"{problem} {error}", for_page=problem) from None
    if seen != row_count:
        raise LeadhiveError(f"The server sees {seen:,} of the {row_count:,} rows in {url}. {advice}")
