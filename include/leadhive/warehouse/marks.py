"""Stores marks: what is known of a day. Each is an empty partition of `leadhive_published`, so it is atomic."""

from collections.abc import Iterable
from datetime import date
from enum import Enum
from typing import NamedTuple

from leadhive.templating.types import Column
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.tables import Table, ensure, ensure_database, forget_partitions, if_created, partitions


class Kind(Enum):
    """Each with the spelling of its partition's `table_name`."""

    PUBLISHED = "{of}"
    # A run is about to redo the day, so whoever follows should wait.
    PENDING = "{of}__pending"
    # A backfill found no data for the day.
    SKIPPED = "{of}__skipped"
    HAS_COLUMN = "{of}__of_{detail}"
    REWRITING_PART = "{of}__{detail}__pending"
    ACCEPTED_CHANGE = "accepted__{detail}__{of}"


class Mark(NamedTuple):
    kind: Kind
    # A table, or what a change was accepted for.
    of: str
    # The column, part or change.
    detail: str = ""

    @property
    def name(self) -> str:
        return self.kind.value.format(of=self.of, detail=self.detail.replace(".", "-")).rpartition(".")[2]


class Marks:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._table = Table(
            warehouse.own("leadhive_published"),
            "Has a partition for each published day of each table, and no rows",
            [Column("unused", "string", "A table needs a column")],
            partition_keys=("table_name", "p_date"),
        )

    def ensure(self) -> None:
        try:
            self._warehouse.properties(self._table.name)
        except SqlError:
            ensure_database(self._warehouse)
            ensure(self._warehouse, self._table)

    def days(self, mark: Mark) -> set[date]:
        return {date.fromisoformat(each["p_date"]) for each in self._stored(table_name=mark.name)}

    def has(self, mark: Mark, day: date) -> bool:
        return bool(self._stored(table_name=mark.name, p_date=day.isoformat()))

    def add(self, marks: Iterable[Mark], *days: date) -> None:
        if added := _partitions(marks, days):
            self._warehouse.run("warehouse/add_partitions.sql", table=self._table.name, partitions=added)

    def remove(self, marks: Iterable[Mark], *days: date) -> None:
        forget_partitions(self._warehouse, self._table.name, _partitions(marks, days))

    def remove_before(self, table: str, first_kept: date) -> None:
        """The table's marks of every kind."""
        start = f"{Mark(Kind.PUBLISHED, table).name}__"
        own = [each for each in self._stored() if f"{each['table_name']}__".startswith(start)]
        forget_partitions(self._warehouse, self._table.name, [each for each in own if each["p_date"] < str(first_kept)])

    def _stored(self, **matching: str) -> list[dict[str, str]]:
        name = self._table.name
        return if_created(self._warehouse, name, lambda: partitions(self._warehouse, name, **matching))


def _partitions(marks: Iterable[Mark], days: Iterable[date]) -> list[dict[str, str]]:
    return [{"table_name": mark.name, "p_date": day.isoformat()} for mark in marks for day in days]
