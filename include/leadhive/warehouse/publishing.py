"""Decides which days of which tables are published, and is the only code that says so.

A day is published, skipped (a backfill found no data for it) or neither. It may also be pending: a run is about to
redo it, so whoever follows should wait.
"""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date

from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.client import Cancel
from leadhive.warehouse.marks import Marks
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row, Warehouse
from leadhive.warehouse.tables import Partition, Table, describe
from leadhive.warehouse.writing import count, overwrite, read, rows_query

log = logging.getLogger(__name__)

_PENDING, _SKIPPED, _COLUMN = "__pending", "__skipped", "__of_"


def prepare(warehouse: Warehouse) -> None:
    """Creates the database and the record of published days."""
    Marks(warehouse).ensure()


def published_days(run: Run, table: str) -> set[date]:
    return Marks(run.warehouse).days(table)


def pending_days(run: Run, table: str) -> set[date]:
    return published_days(run, table + _PENDING)


def skipped_days(run: Run, table: str) -> set[date]:
    return published_days(run, table + _SKIPPED)


def days_with_column(run: Run, table: str, column: str) -> set[date]:
    """For a table that is published with `known_columns`."""
    return published_days(run, table + _COLUMN + column)


def days_with_part(run: Run, table: str, part: str) -> set[date]:
    """For a table that is published with `publish_part`."""
    return published_days(run, table) - published_days(run, _rewriting(table, part))


def read_published(run: Run, table: str, day: date) -> Query | None:
    return read(run.warehouse, table, {"p_date": day}) if day in published_days(run, table) else None


def last_published(run: Run, table: Table, before: date | None = None) -> tuple[date | None, list[Row]]:
    """The latest published day before the run's or the given one, and its rows. For small tables only."""
    day = max((each for each in published_days(run, table.name) if each < (before or run.day)), default=None)
    return day, run.warehouse.fetch(read(run.warehouse, table.name, {"p_date": day})) if day else []


def publish(
    run: Run, table: Table, query: str, expected_rows: int | None = None, known_columns: Collection[str] | None = None
) -> None:
    """Withdraws the day, overwrites it and publishes it, so that a crash never leaves it published and half written.

    `known_columns` are those that the day has values for, where that differs from day to day.
    """
    partition, marks = {"p_date": run.day}, Marks(run.warehouse)
    replace(run, table, partition, query, withdrawn=[table.name])
    if expected_rows is not None:
        written = count(run.warehouse, read(run.warehouse, table.name, partition))
        if written != expected_rows:
            raise LeadhiveError(
                f"{table.name} got {written:,} rows for {run.day} instead of {expected_rows:,}, so it is not published."
            )
    if known_columns is not None:
        unknown = describe(run.warehouse, table.name).data_types.keys() - set(known_columns)
        marks.remove((table.name + _COLUMN + name, run.day) for name in unknown)
        marks.add((table.name + _COLUMN + name, run.day) for name in known_columns)
    publish_as_it_stands(run, table.name)


def publish_rows(run: Run, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    publish(run, table, rows_query(run.warehouse, table, rows))


def publish_as_it_stands(run: Run, table: str) -> None:
    marks = Marks(run.warehouse)
    marks.add([(table, run.day)])
    marks.remove([(table + _SKIPPED, run.day), (table + _PENDING, run.day)])


def publish_part(run: Run, table: Table, part: str, query: str) -> None:
    """For a table with a second partition key. The day's other parts stay published meanwhile."""
    marks, rewriting = Marks(run.warehouse), [(_rewriting(table.name, part), run.day)]
    marks.add(rewriting)
    replace(run, table, dict(zip(table.partition_keys, (run.day, part), strict=True)), query)
    marks.remove(rewriting)
    marks.add([(table.name, run.day)])


def replace(
    run: Run,
    table: Table,
    partition: Partition,
    query: str,
    *,
    rivals: Partition | None = None,
    withdrawn: Sequence[str] = (),
) -> None:
    """Overwrites a partition that a killed attempt may still be writing, and withdraws the days that this outdates.

    `rivals` widens that to the writes of every partition with these values. `withdrawn` names more tables whose
    day is withdrawn.
    """
    note = run.artifacts / "writes" / "-".join(map(str, [table.name, *(rivals or partition).values()]))
    if note.exists() and (operation := note.read_bytes().decode()):
        log.info("An earlier attempt did not finish writing this partition.")
        if run.warehouse.cancel_earlier(operation) is Cancel.UNCONFIRMED:
            raise TransientError(f"An earlier write to {table.name} could not be cancelled yet.")
    note.write_bytes(b"")
    # Only now that nothing else stands in the way of the write.
    Marks(run.warehouse).remove((name, run.day) for name in (*table.outdates, *withdrawn))
    overwrite(run.warehouse, table, partition, query, lambda operation: note.write_bytes(operation.encode()))
    note.remove()


def skip(run: Run, tables: Sequence[str]) -> None:
    """Tells the DAGs that follow not to wait for the run's day."""
    marks = Marks(run.warehouse)
    marks.add((table + _SKIPPED, run.day) for table in tables)
    marks.remove((table + _PENDING, run.day) for table in tables)


def expect(run: Run, table: str, days: Iterable[date]) -> None:
    """Makes the days pending, until each is next published or skipped."""
    Marks(run.warehouse).add((table + _PENDING, day) for day in days)


@contextmanager
def expecting(run: Run, table: str, days: Iterable[date]) -> Iterator[None]:
    """For a block that starts the runs which will redo these days. If it fails, nothing waits for them."""
    prepare(run.warehouse)
    new = set(days) - pending_days(run, table)
    expect(run, table, new)
    try:
        yield
    except BaseException:
        Marks(run.warehouse).remove((table + _PENDING, day) for day in new)
        raise


def withdraw_before(run: Run, table: str, first_kept: date) -> None:
    marks, name = Marks(run.warehouse), table.rpartition(".")[2]
    marks.remove(
        (mark, day) for mark, day in marks.listed() if day < first_kept and f"{mark}__".startswith(f"{name}__")
    )


def _rewriting(table: str, part: str) -> str:
    return f"{table}__{part.replace('.', '-')}{_PENDING}"
