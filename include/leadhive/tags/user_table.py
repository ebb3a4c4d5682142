"""Checks and publishes a table with one row per user."""

from collections.abc import Collection, Sequence

from leadhive.errors import LeadhiveError
from leadhive.tags.queries import MARKER_PREFIX, TagQuery, markers_of, report_unmatched
from leadhive.tags.rules import Derived, publish_cut_points
from leadhive.tags.schema import TagTables
from leadhive.warehouse.checks import checked_ids
from leadhive.warehouse.publishing import publish
from leadhive.warehouse.run import Run
from leadhive.warehouse.tables import columns_of, ensure
from leadhive.warehouse.writing import read


def publish_users(
    run: Run, name: str, queries: Sequence[TagQuery], derived: Derived, origin: str, helpers: Collection[str] = ()
) -> int:
    """Returns the number of users. `helpers` are columns that only rules needed."""
    rows, markers = read(run.warehouse, derived.table, {}), markers_of(queries)
    if not (counts := checked_ids(run.warehouse, rows, "user_id", origin, counted=markers)):
        raise LeadhiveError(f"The population, {run.project.population}, has no users on {run.day}.")
    users: int = counts[0]["row_count"]
    report_unmatched(run, markers, counts[0])
    columns = columns_of(run.warehouse, derived.table)
    columns = [each for each in columns if each.name not in helpers and not each.name.startswith(MARKER_PREFIX)]
    places = {tag: place for place, tag in enumerate(["user_id", *run.project.tags])}
    columns.sort(key=lambda column: places.get(column.name, len(places)))
    table = TagTables(run.project).wide(name, columns)
    ensure(run.warehouse, table)
    publish_cut_points(run, derived.cut_points)
    publish(run, table, rows, users)
    return users
