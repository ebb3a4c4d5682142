"""Writes partitions: working data, records that never change, and published days."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.client import Cancel
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row, Warehouse
from leadhive.warehouse.tables import Partition, Table, describe, drop_partitions, partitions

log = logging.getLogger(__name__)


def overwrite(
    warehouse: Warehouse,
    table: Table,
    partition: Partition,
    query: str,
    on_start: Callable[[str], object] | None = None,
) -> None:
    """Columns are matched by name. One that the table has only for earlier days is written as NULL."""
    if not warehouse.dialect.overwrites_with_no_rows:
        _drop_if_emptied(warehouse, table, partition, query)
    stored = describe(warehouse, table.name).data_types
    given = [column.name for column in table.columns]
    statement = warehouse.render(
        "warehouse/overwrite.sql", table=table.name, partition=partition, stored=stored, given=given, query=query
    )
    warehouse.execute(statement, on_start)


def _drop_if_emptied(warehouse: Warehouse, table: Table, partition: Partition, query: str) -> None:
    exists = partition and partitions(warehouse, table.name, **partition)
    if exists and not warehouse.rows("warehouse/any_row.sql", rows=query):
        drop_partitions(warehouse, table.name, [partition])


def read(warehouse: Warehouse, table: str, partition: Partition) -> Query:
    return warehouse.render("warehouse/partition.sql", table=table, partition=partition)


def read_days(warehouse: Warehouse, table: str, days: Sequence[date] | None = None) -> Query:
    """These days of one of leadhive's tables, or all."""
    return warehouse.render("warehouse/days.sql", table=table, days=days)


def count(warehouse: Warehouse, query: str) -> int:
    return int(warehouse.row("warehouse/count.sql", query=query)["row_count"])


def rows_query(warehouse: Warehouse, table: Table, rows: Sequence[Mapping[str, object]]) -> Query:
    """A few rows that Python computed, as a query."""
    return warehouse.render("warehouse/rows.sql", columns=table.columns, rows=rows)


def replace(
    run: Run,
    table: Table,
    partition: Partition,
    query: str,
    *,
    rivals: Partition | None = None,
    unmarks: Sequence[str] = (),
) -> None:
    """Overwrites a partition that an earlier, killed attempt may still be writing on the server.

    `rivals` widens that to the writes of every partition with these values. The run's day is unmarked in the tables
    `unmarks` only once nothing else stands in the way of the write.
    """
    note = run.artifacts / "writes" / "-".join(map(str, [table.name, *(rivals or partition).values()]))
    if note.exists() and (operation := note.read_bytes().decode()):
        log.info("An earlier attempt did not finish writing this partition.")
        if run.warehouse.client.cancel_operation(operation) is Cancel.UNCONFIRMED:
            raise TransientError(f"An earlier write to {table.name} could not be cancelled yet.")
    note.write_bytes(b"")
    for name in unmarks:
        run.marks.unmark(name, [run.day])
    overwrite(run.warehouse, table, partition, query, lambda operation: note.write_bytes(operation.encode()))
    note.remove()


def publish(run: Run, table: Table, query: str, expected_rows: int | None = None, outdates: Sequence[str] = ()) -> None:
    """Unmarks the day, overwrites it and marks it, so that a crash leaves it unmarked rather than half written.

    The day stays unmarked in the tables that this one `outdates`.
    """
    partition = {"p_date": run.day}
    replace(run, table, partition, query, unmarks=[*outdates, table.name])
    if expected_rows is not None:
        written = count(run.warehouse, read(run.warehouse, table.name, partition))
        if written != expected_rows:
            raise LeadhiveError(
                f"{table.name} got {written:,} rows for {run.day} instead of {expected_rows:,}, so it is not published."
            )
    run.marks.mark(table.name, [run.day])


def publish_rows(run: Run, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    publish(run, table, rows_query(run.warehouse, table, rows))


def last_published(run: Run, table: Table) -> tuple[date | None, list[Row]]:
    """The latest published day before the run's, and its rows. For small tables only."""
    day = run.marks.latest_before(table.name, run.day)
    return day, run.warehouse.fetch(read(run.warehouse, table.name, {"p_date": day})) if day else []
