"""Compares the size of a source's day with that of the last good one."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta

from leadhive.sources.table import SourceTable
from leadhive.warehouse.acceptance import stop_unless_accepted
from leadhive.warehouse.publishing import published_among, published_days
from leadhive.warehouse.run import Run

DEFAULT_SHARE = 0.5
_RECENT = timedelta(days=62)


def refuse_shrunken(
    run: Run, name: str, published_in: str, day: date | None = None, counted: Mapping[date, int] | None = None
) -> None:
    """A good day is one that is published in that table. With none at hand, the source's previous day serves.

    `counted` has the rows of those source days that the caller has just counted.
    """
    run = replace(run, day=day or run.day)
    table = SourceTable(run, name)
    source, days = table.source, table.run_days(_RECENT)
    earlier = {each for each in days if each < run.day}
    share = DEFAULT_SHARE if source.stop_below is None else source.stop_below
    good = earlier and (published_among(run, published_in, [max(earlier)]) or published_days(run, published_in))
    before = max(earlier & good or earlier, default=None)
    if not before or not share or (source.has_days and run.day not in days):
        return
    now, then = ((counted or {}).get(source.day_for(each), -1) for each in (run.day, before))
    if min(now, then) < 0:
        counts = run.warehouse.rows("sources/sizes.sql", queries=[table.arrived(run.day), table.arrived(before)])
        now, then = (next((row["row_count"] for row in counts if row["place"] == place), 0) for place in (1, 2))
    if now >= share * then:
        return
    problem = (
        f"{source.table} has {now:,} rows for {source.day_for(run.day)}, and had {then:,} for {source.day_for(before)}."
    )
    # Events and changes swing far more than a full copy does.
    if source.holds in ("events", "changes") and source.stop_below is None:
        run.warn(f"size of {name}", problem, "If the day was loaded in part, load it again and rerun it.")
    else:
        stop_unless_accepted(run, "fewer_rows", f"{problem} Load the day again, and clear this task.", name)


def refuse_shortened(run: Run, table: SourceTable) -> None:
    """For features, labels and logins, which read all of a source's history and keep no copy of it."""
    source = table.source
    note = run.state.first_day(table.name, source.table, source.history_from)
    if not (first := note.read()):
        if days := table.days(source.history_from, source.day_for(run.day)):
            note.write(min(days))
    elif not table.days(source.history_from, first):
        problem = (
            f"{source.table} began on {first}, and has dropped that day since. Features, labels and links "
            "read all of its history, so they would miss events. Keep its old days, or give them up with "
            f"sources.{table.name}.history_from."
        )
        stop_unless_accepted(run, "fewer_rows", problem, f"{table.name}_history", lasts=True)
