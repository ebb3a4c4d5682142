"""Decides which days of which tables are published, and is the only code that says so."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date

from leadhive.config.days import ONE_DAY
from leadhive.errors import LeadhiveError, TransientError
from leadhive.warehouse.client import Cancel
from leadhive.warehouse.marks import Kind, Mark, Marks
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row, Warehouse
from leadhive.warehouse.tables import Partition, Table, describe
from leadhive.warehouse.writing import count, overwrite, read, rows_query

log = logging.getLogger(__name__)


def prepare(warehouse: Warehouse) -> None:
    """Creates the database and the record of published days."""
    Marks(warehouse).ensure()


def is_published(run: Run, table: str, day: date | None = None) -> bool:
    """By default, the run's day. Unlike a list of days, this takes no longer as the years go by."""
    return Marks(run.warehouse).has(Mark(Kind.PUBLISHED, table), day or run.day)


def is_pending(run: Run, table: str, day: date | None = None) -> bool:
    return Marks(run.warehouse).has(Mark(Kind.PENDING, table), day or run.day)


def is_skipped(run: Run, table: str) -> bool:
    return Marks(run.warehouse).has(Mark(Kind.SKIPPED, table), run.day)


def published_among(run: Run, table: str, days: Iterable[date]) -> set[date]:
    """For a few days."""
    return {day for day in set(days) if is_published(run, table, day)}


def published_days(run: Run, table: str) -> set[date]:
    return Marks(run.warehouse).days(Mark(Kind.PUBLISHED, table))


def pending_days(run: Run, table: str) -> set[date]:
    return Marks(run.warehouse).days(Mark(Kind.PENDING, table))


def skipped_days(run: Run, table: str) -> set[date]:
    return Marks(run.warehouse).days(Mark(Kind.SKIPPED, table))


def days_with_column(run: Run, table: str, column: str) -> set[date]:
    """For a table that is published with `known_columns`."""
    return Marks(run.warehouse).days(Mark(Kind.HAS_COLUMN, table, column))


def days_with_part(run: Run, table: str, part: str) -> set[date]:
    """For a table that is published with `publish_part`."""
    return published_days(run, table) - Marks(run.warehouse).days(Mark(Kind.REWRITING_PART, table, part))


def read_published(run: Run, table: str, day: date) -> Query | None:
    return read(run.warehouse, table, {"p_date": day}) if is_published(run, table, day) else None


def last_published(run: Run, table: Table, before: date | None = None) -> tuple[date | None, list[Row]]:
    """The latest published day before the run's or the given one, and its rows. For small tables only."""
    end = (before or run.day) - ONE_DAY
    days = published_among(run, table.name, [end]) or published_days(run, table.name)
    day = max((each for each in days if each <= end), default=None)
    return day, run.warehouse.fetch(read(run.warehouse, table.name, {"p_date": day})) if day else []


def publish(
    run: Run,
    table: Table,
    query: str,
    expected_rows: int | None = None,
    known_columns: Collection[str] | None = None,
    count_rows: Callable[[Query], int] | None = None,
) -> None:
    """Withdraws the day, overwrites it and publishes it, so that a crash never leaves it published and half written.

    `known_columns` are those that the day has values for, where that differs from day to day. `count_rows` counts what
    was written, for a caller that has more use for that pass.
    """
    partition, marks = {"p_date": run.day}, Marks(run.warehouse)
    replace(run, table, partition, query, withdrawn=[table.name])
    if expected_rows is not None:
        rows = read(run.warehouse, table.name, partition)
        written = count_rows(rows) if count_rows else count(run.warehouse, rows)
        if written != expected_rows:
            raise LeadhiveError(
                f"{table.name} got {written:,} rows for {run.day} instead of {expected_rows:,}, so it is not published."
            )
    if known_columns is not None:
        unknown = describe(run.warehouse, table.name).data_types.keys() - set(known_columns)
        marks.remove((Mark(Kind.HAS_COLUMN, table.name, name) for name in unknown), run.day)
        marks.add((Mark(Kind.HAS_COLUMN, table.name, name) for name in known_columns), run.day)
    publish_as_it_stands(run, table.name)


def publish_rows(run: Run, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    publish(run, table, rows_query(run.warehouse, table, rows))


def publish_as_it_stands(run: Run, table: str) -> None:
    marks = Marks(run.warehouse)
    marks.add([Mark(Kind.PUBLISHED, table)], run.day)
    marks.remove([Mark(Kind.SKIPPED, table), Mark(Kind.PENDING, table)], run.day)


def publish_part(run: Run, table: Table, part: str, query: str) -> None:
    """For a table with a second partition key. The day's other parts stay published meanwhile."""
    marks, rewriting = Marks(run.warehouse), [Mark(Kind.REWRITING_PART, table.name, part)]
    marks.add(rewriting, run.day)
    replace(run, table, dict(zip(table.partition_keys, (run.day, part), strict=True)), query)
    marks.remove(rewriting, run.day)
    marks.add([Mark(Kind.PUBLISHED, table.name)], run.day)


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
    note = run.state.running_write(table.name, *(rivals or partition).values())
    if operation := note.read():
        log.info("An earlier attempt did not finish writing this partition.")
        if run.warehouse.cancel_earlier(operation) is Cancel.UNCONFIRMED:
            raise TransientError(f"An earlier write to {table.name} could not be cancelled yet.")
    note.write("")
    # Only now that nothing else stands in the way of the write.
    Marks(run.warehouse).remove((Mark(Kind.PUBLISHED, name) for name in (*table.outdates, *withdrawn)), run.day)
    overwrite(run.warehouse, table, partition, query, note.write)
    note.file.remove()


def skip(run: Run, tables: Sequence[str]) -> None:
    """Tells the DAGs that follow not to wait for the run's day."""
    marks = Marks(run.warehouse)
    marks.add((Mark(Kind.SKIPPED, table) for table in tables), run.day)
    marks.remove((Mark(Kind.PENDING, table) for table in tables), run.day)


def expect(run: Run, table: str, days: Iterable[date]) -> None:
    """Makes the days pending, until each is next published or skipped."""
    Marks(run.warehouse).add([Mark(Kind.PENDING, table)], *days)


@contextmanager
def expecting(run: Run, table: str, days: Iterable[date]) -> Iterator[None]:
    """For a block that starts the runs which will redo these days. If it fails, nothing waits for them."""
    prepare(run.warehouse)
    new = set(days) - pending_days(run, table)
    expect(run, table, new)
    try:
        yield
    except BaseException:
        Marks(run.warehouse).remove([Mark(Kind.PENDING, table)], *new)
        raise


def withdraw_before(run: Run, table: str, first_kept: date) -> None:
    Marks(run.warehouse).remove_before(table, first_kept)
