"""Where leadhive's tables hold people's ids. They are found by their columns, so a new table needs no line here."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from leadhive.aggregates.cache import PARTIAL_PREFIX
from leadhive.audiences.schema import MEMBERS_PREFIX
from leadhive.config.audiences import USERS
from leadhive.config.id_kinds import id_columns, kind_of_leads, kind_of_members
from leadhive.config.project import Project
from leadhive.housekeeping.steps import made_by_leadhive
from leadhive.sources.table import CAPTURE_SUFFIX
from leadhive.templating.quoting import identifier
from leadhive.warehouse.run import Run
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import Layout, describe, own_tables, partitions
from leadhive.warehouse.writing import read

# Names a lead in a row that is about something else. The row stays, and loses only this.
REFERENCE = "best_lead"
# The kind of a lead whose source cannot be told.
ANY_LEAD = "?"


@dataclass(frozen=True)
class Place:
    table: str
    layout: Layout
    rows: Query
    # The SQL for each id as text, with the kinds that it may be of.
    ids: dict[str, set[str]]
    is_reference: bool = False


def places(run: Run) -> Iterator[Place]:
    warehouse = run.warehouse
    for table in made_by_leadhive(run):
        layout, name = describe(warehouse, table), table.partition(".")[2]
        rows = warehouse.render("housekeeping/all_rows.sql", table=table, keys=layout.partition_keys)
        if _is_capture(name, layout):
            if ids := _of_capture(run, name.removesuffix(CAPTURE_SUFFIX), layout):
                yield Place(table, layout, rows, ids)
        elif "audience" in layout.partition_keys and "id" in layout.types:
            for audience in sorted({each["audience"] for each in partitions(warehouse, table)}):
                ids = _by_name(run, layout, kinds_in_list(run.project, audience))
                yield Place(table, layout, read(warehouse, table, {"audience": audience}), ids)
        elif ids := _of_partial(run, name) or _by_name(run, layout, _kinds_in_table(run.project, name)):
            yield Place(table, layout, rows, ids)
        elif REFERENCE in layout.types:
            yield Place(table, layout, rows, {REFERENCE: _kinds_in_table(run.project, name)}, is_reference=True)


def stray_captures(run: Run) -> list[str]:
    """Those of sources that have left the YAML. Nothing says any longer whose ids they hold."""
    declared = {run.warehouse.own(name + CAPTURE_SUFFIX) for name in run.project.sources}
    named = sorted(table for table in own_tables(run.warehouse) - declared if table.endswith(CAPTURE_SUFFIX))
    return [table for table in named if _is_capture(table, describe(run.warehouse, table))]


def kinds_in_list(project: Project, name: str) -> set[str]:
    """Of the column `id`. An export, or an audience that has left the YAML, may list anything."""
    if name in project.audiences:
        return {kind_of_members(project, project.audiences[name].of)}
    return {ANY_LEAD, *(kind_of_leads(project, scorer) for scorer in project.scorers)}


def as_id(run: Run, value: str, type_: str) -> str:
    return str(run.warehouse.macros("macros/values.sql").as_id(value, type_))


def _kinds_in_table(project: Project, table: str) -> set[str]:
    owners = {scorer: table.startswith(f"{scorer}_") for scorer in project.scorers}
    # A cache is named for its source, and ends in a hash.
    if table.startswith("leadhive_") and not table.startswith(MEMBERS_PREFIX):
        source = table.rpartition("_")[0].removeprefix("leadhive_first_seen_")
        owners = {scorer: project.source_of(scorer) == source for scorer in project.scorers}
    if scorer := max(filter(owners.get, owners), key=len, default=None):
        return {kind_of_leads(project, scorer)}
    return kinds_in_list(project, table.removeprefix(MEMBERS_PREFIX).removeprefix("audience_"))


def _by_name(run: Run, layout: Layout, lead_kinds: set[str]) -> dict[str, set[str]]:
    kinds = {"id": lead_kinds, "user_id": {USERS}}
    return {as_id(run, name, layout.types[name]): kinds[name] for name in kinds if name in layout.types}


def _is_capture(table: str, layout: Layout) -> bool:
    return table.endswith(CAPTURE_SUFFIX) and "p_run" in layout.partition_keys


def _of_capture(run: Run, source: str, layout: Layout) -> dict[str, set[str]]:
    """It has its source's own columns, so its `id` may be anything's. Only `user_id` speaks for itself."""
    declared = {name: id_columns(run.project, name) for name in run.project.sources}
    is_users = any(each.get("user_id") == USERS for each in declared.values())
    kinds = declared.get(source) or ({"user_id": USERS} if is_users else {})
    return {as_id(run, identifier(name), layout.types[name]): {kinds[name]} for name in kinds if name in layout.types}


def _of_partial(run: Run, table: str) -> dict[str, set[str]]:
    """A cache has its ids as the server spells them, such as 101.0."""
    for name, source in run.project.sources.items():
        if table.rpartition("_")[0] == PARTIAL_PREFIX + name and (column := run.project.user_column(name)):
            type_ = "string"
            with suppress(SqlError):  # A source that is gone must not stand in the way.
                type_ = describe(run.warehouse, source.table).types.get(column, type_)
            return {as_id(run, f"CAST(user_id AS {type_})", type_): {id_columns(run.project, name).get(column, USERS)}}
    return {}
