"""Describes tables, and creates and evolves leadhive's own."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import unquote

import tenacity

from leadhive.errors import LeadhiveError
from leadhive.templating.types import TEXT_TYPES, WHOLE_TYPES, Column
from leadhive.upgrades import TABLE_FORMAT, TABLE_MIGRATIONS
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Warehouse

log = logging.getLogger(__name__)

FORMAT_PROPERTY = "leadhive.format"
# On a table that holds a user's file. Retention leaves those alone.
LOADED_PROPERTY = "leadhive.loaded"
# On Hive even IF NOT EXISTS raises when another session makes the same change at the same time.
_racing = tenacity.retry(
    retry=tenacity.retry_if_exception_type(SqlError),
    stop=tenacity.stop_after_attempt(4),
    wait=tenacity.wait_incrementing(0.3, 0.3),
    reraise=True,
)

Partition = Mapping[str, object]
T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    columns: Sequence[Column] = ()
    partition_keys: tuple[str, ...] = ("p_date",)
    # Working data is dropped when a column's type changes, which a published table refuses.
    is_working: bool = False
    properties: Mapping[str, str] = field(default_factory=dict)
    # The tables whose day stops being published when this one's is rewritten.
    outdates: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """A table as the server has it."""

    types: dict[str, str] = field(default_factory=dict)
    partition_keys: list[str] = field(default_factory=list)

    @property
    def data_types(self) -> dict[str, str]:
        return {name: type_ for name, type_ in self.types.items() if name not in self.partition_keys}

    @property
    def kinds(self) -> dict[str, str]:
        """Types without their size, as in `decimal` and `varchar`."""
        return {name: type_.partition("(")[0] for name, type_ in self.types.items()}


def describe(warehouse: Warehouse, table: str) -> Layout:
    layout, heading = Layout(), ""
    for row in warehouse.about_tables("warehouse/describe.sql", table=table):
        name, type_ = (row["col_name"] or "").strip().lower(), (row["data_type"] or "").strip().lower()
        if name.startswith("# "):
            heading = heading if name == "# col_name" else name
        elif name and type_ and not heading:
            layout.types[name] = type_
        elif name and type_ and heading == "# partition information":
            layout.partition_keys.append(name)
    return layout


def folder_of(warehouse: Warehouse, table: str, partition: Partition | None = None) -> str | None:
    """As the server spells it."""
    rows = warehouse.about_tables("sources/location.sql", table=table, partition=partition)
    # A column may be called that too, so the address must look like one.
    urls = [row["data_type"].strip() for row in rows if row["col_name"].strip(" :") == "Location"]
    return next((url for url in urls if ":/" in url), None)


def own_tables(warehouse: Warehouse) -> set[str]:
    """The full names of the tables in the session's database, which no run may have made yet."""
    try:
        rows = warehouse.about_tables("warehouse/show_tables.sql", database=warehouse.database)
    except SqlError:
        if has_database(warehouse, warehouse.database):
            raise
        return set()
    return {warehouse.own(row.get("tab_name") or row["tableName"]) for row in rows}


def may_be_view(warehouse: Warehouse, table: str) -> bool:
    """True also where the server does not tell."""
    database, _, name = table.lower().rpartition(".")
    try:
        rows = warehouse.about_tables("warehouse/show_views.sql", database=database, name=name)
    except SqlError:
        return True
    return any(name in row.values() for row in rows)


def partitions(warehouse: Warehouse, table: str, **matching: object) -> list[dict[str, str]]:
    """leadhive's own are asked anew each time, since runs tell each other what is done by them."""
    ask = warehouse.rows if table.startswith(warehouse.own("")) else warehouse.about_tables
    rows = ask("warehouse/show_partitions.sql", table=table, partition=matching)
    paths = (str(next(iter(row.values()))).split("/") for row in rows)
    return [{key.lower(): unquote(value) for key, value in (part.split("=", 1) for part in path)} for path in paths]


def drop_partitions(warehouse: Warehouse, table: str, doomed: Sequence[Partition]) -> None:
    if doomed and warehouse.would_leave_files(table):
        # Moved to a table of their own, whose whole folder can be removed.
        aside, present = warehouse.scratch_name(), partitions(warehouse, table)
        warehouse.run("warehouse/create_like.sql", table=aside, like=table)
        for partition in doomed:
            if {key: str(value) for key, value in partition.items()} in present:
                warehouse.run("warehouse/move_partition.sql", table=table, to=aside, partition=partition)
        warehouse.drop(aside)
    else:
        forget_partitions(warehouse, table, doomed)


def forget_partitions(warehouse: Warehouse, table: str, doomed: Sequence[Partition]) -> None:
    """Enough for partitions without files."""
    for start in range(0, len(doomed), 100):
        warehouse.run("warehouse/drop_partitions.sql", table=table, partitions=doomed[start : start + 100])


def columns_of(warehouse: Warehouse, table: str) -> list[Column]:
    """A query's result as columns to store. Sizes are widened, so that a source's wider type needs no change here."""
    layout = describe(warehouse, table)
    wider = dict.fromkeys(WHOLE_TYPES, "bigint") | dict.fromkeys(TEXT_TYPES, "string")
    return [Column(name, wider.get(layout.kinds[name], type_)) for name, type_ in layout.data_types.items()]


def has_database(warehouse: Warehouse, database: str) -> bool:
    rows = warehouse.rows("warehouse/show_databases.sql", database=database)
    return database in {next(iter(row.values())) for row in rows}


def if_created(warehouse: Warehouse, table: str, read: Callable[[], list[T]]) -> list[T]:
    """What `read` finds in one of leadhive's tables, or nothing if no run has made that table yet."""
    try:
        return read()
    except SqlError:
        if table in own_tables(warehouse):
            raise
        return []


def ensure_database(warehouse: Warehouse, database: str | None = None) -> None:
    database = database or warehouse.database
    # Asked first, since a user who may write in the database may not be allowed to create one.
    if not has_database(warehouse, database):
        _racing(warehouse.run)("warehouse/create_database.sql", database=database)


def drop_database(warehouse: Warehouse) -> None:
    """The session's, with all its files."""
    for table in filter(warehouse.would_leave_files, own_tables(warehouse)):
        warehouse.drop(table)
    warehouse.run("warehouse/drop_database.sql", database=warehouse.database)


@_racing
def ensure(warehouse: Warehouse, *tables: Table) -> None:
    """Creates or migrates the tables, and adds the columns that they lack. Columns are never removed."""
    existing = own_tables(warehouse)
    for table in tables:
        if table.name in existing:
            _evolve(warehouse, table)
        else:
            create(warehouse, table)


def create(warehouse: Warehouse, table: Table) -> None:
    stamped = {FORMAT_PROPERTY: str(TABLE_FORMAT), **table.properties}
    warehouse.run("warehouse/create_table.sql", table=table, properties=stamped)


def _evolve(warehouse: Warehouse, table: Table) -> None:
    _migrate(warehouse, table.name)
    stored = describe(warehouse, table.name).data_types
    changed = [column for column in table.columns if stored.get(column.name, column.type) != column.type]
    if changed and table.is_working:
        warehouse.drop(table.name)
        create(warehouse, table)
    elif changed:
        name, type_, _ = changed[0]
        raise LeadhiveError(
            f"{table.name} stores {name} as {stored[name]}, but it is now {type_}. "
            "Earlier days would become unreadable, so give it a new name."
        )
    elif added := [column for column in table.columns if column.name not in stored]:
        warehouse.run("warehouse/add_columns.sql", table=table.name, columns=added)


def _migrate(warehouse: Warehouse, table: str) -> None:
    version = int(warehouse.properties(table).get(FORMAT_PROPERTY, 0))
    if not version:
        raise LeadhiveError(f"{table} exists, but leadhive did not make it. Choose another name or `database`.")
    if version > TABLE_FORMAT:
        raise LeadhiveError(f"{table} has format {version}, and this leadhive knows up to {TABLE_FORMAT}. Upgrade.")
    for step in range(version, TABLE_FORMAT):
        log.info("Migrating %s from format %d.", table, step)
        TABLE_MIGRATIONS[step](warehouse, table)
        warehouse.run("warehouse/set_property.sql", table=table, key=FORMAT_PROPERTY, value=str(step + 1))
