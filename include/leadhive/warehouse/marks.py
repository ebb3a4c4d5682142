"""Marks say which days of which tables are published. Each is an empty partition, so it is atomic."""

from collections.abc import Iterable
from datetime import date

from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.tables import Column, Table, ensure, ensure_database, forget_partitions, partitions


def marks_table(database: str) -> Table:
    return Table(
        f"{database}.leadhive_published",
        "Has a partition for each published day of each table, and no rows",
        [Column("unused", "string", "A table needs a column")],
        partition_keys=("table_name", "p_date"),
    )


def ensure_marks(warehouse: Warehouse) -> None:
    table = marks_table(warehouse.database)
    try:
        warehouse.properties(table.name)
    except SqlError:
        ensure_database(warehouse)
        ensure(warehouse, table)


class Marks:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._table = marks_table(warehouse.database).name

    def days(self, table: str) -> set[date]:
        found = partitions(self._warehouse, self._table, table_name=_short(table))
        return {date.fromisoformat(partition["p_date"]) for partition in found}

    def latest_before(self, table: str, day: date) -> date | None:
        return max((earlier for earlier in self.days(table) if earlier < day), default=None)

    def mark(self, table: str, days: Iterable[date]) -> None:
        if marks := [{"table_name": _short(table), "p_date": day} for day in days]:
            self._warehouse.run("warehouse/add_partitions.sql", table=self._table, partitions=marks)

    def unmark(self, table: str, days: Iterable[date]) -> None:
        marks = [{"table_name": _short(table), "p_date": day.isoformat()} for day in days]
        forget_partitions(self._warehouse, self._table, marks)

    def settle(self, table: str, day: date) -> None:
        """After publishing: the day is no longer skipped or pending."""
        marks = [{"table_name": _short(name), "p_date": day.isoformat()} for name in (skipped(table), pending(table))]
        forget_partitions(self._warehouse, self._table, marks)


def skipped(table: str) -> str:
    """The name under which a backfill marks the days that it skipped, so that no other DAG waits for them."""
    return f"{table}__skipped"


def pending(table: str) -> str:
    """The name under which `leadhive backfill` marks the days that it will redo, so that other DAGs wait for them."""
    return f"{table}__pending"


def _short(table: str) -> str:
    return table.rpartition(".")[2]
