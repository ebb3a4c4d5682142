"""The tasks of the audiences DAG that build the lists and sum them up."""

from dataclasses import replace
from typing import Any

from leadhive.audiences.effect import effect_of
from leadhive.audiences.entered import redoing_control
from leadhive.audiences.left_out import LeftOut
from leadhive.audiences.members import rows_where
from leadhive.audiences.schema import AudienceTables
from leadhive.audiences.selection import Selection
from leadhive.warehouse import publishing
from leadhive.warehouse.checks import warn_on_swing
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Row
from leadhive.warehouse.tables import columns_of, ensure
from leadhive.warehouse.writing import count, read


def build_task(audience: str) -> str:
    return f"build_{audience}"


def build(run: Run, name: str) -> dict[str, Any]:
    """Selects and ranks the audience, holds its control group back, and publishes the list."""
    warehouse, tables, audience = run.warehouse, AudienceTables(run.project), run.project.audiences[name]
    selection = Selection(run, audience, name)
    rows = read(warehouse, warehouse.scratch(selection.rows()), {})
    sizes, listed = selection.sizes(rows), warehouse.scratch(selection.listed(rows))
    table = tables.listed(name, columns_of(warehouse, listed))
    ensure(warehouse, table, tables.control, tables.delivery, tables.summary)
    if not sizes["members"]:
        run.warn("size", f"The audience {name} is empty on {run.day}.", "Check its filter and its `without`.")
    if (left_out := LeftOut(run, selection.inputs)).unanswered and (users := count(warehouse, left_out.strangers())):
        text = f"The leads of {users:,} users are left out: they are not in the population, so they may belong to"
        run.warn("strangers", f"{text} {' or '.join(left_out.unanswered)}.", "Widen `population` to have them.")
    # A destination gets whoever is new to it, so then all members count, and not only those new since yesterday.
    members = rows_where(run, rows, "leadhive_chosen = 1")
    if audience.only_new and audience.to:
        members = read(warehouse, warehouse.scratch(selection.members()), {})
        ensure(warehouse, whole := tables.members(name, table.columns))
        publishing.publish(run, whole, selection.listed(members))
    if audience.control:
        groups = warehouse.render("audiences/control.sql", rows=members, share=audience.control)
        with redoing_control(run, name):
            publishing.replace(run, tables.control, {"p_date": run.day, "audience": name}, groups)
    publishing.publish(run, replace(table, outdates=(tables.summary.name,)), read(warehouse, listed, {}), sizes["rows"])
    return sizes | {"columns": [column.name for column in table.columns]}


def summarize(run: Run) -> list[Row]:
    """Publishes each audience's size, and the conversion of those listed against those held back."""
    table = AudienceTables(run.project).summary
    day, earlier = publishing.last_published(run, table)
    before, rows = {row["audience"]: row["members"] for row in earlier}, []
    for name, audience in run.project.audiences.items():
        built = run.result_of(build_task(name))
        warn_on_swing(run, f"The size of {name}", built["members"], before.get(name, 0), day)
        sizes = {
            "audience": name,
            "members": built["members"],
            "listed": built["rows"],
            "held_back": built["held_back"],
        }
        rows.append(sizes | (effect_of(run, name) if audience.control else {}))
    publishing.publish_rows(run, table, rows)
    return [row for row in rows if not run.project.privacy.covers(run.project.audiences[row["audience"]])]
