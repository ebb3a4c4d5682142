"""Checks that run before publishing. They either block or warn."""

from collections.abc import Collection
from datetime import date

from leadhive.errors import LeadhiveError
from leadhive.warehouse.acceptance import stop_unless_accepted
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Row, Warehouse

MIN_UNMATCHED_IDS = 10
_AFTER_A_SWING = "If nothing explains that, check the day's sources."


def refuse_bad_ids(warehouse: Warehouse, rows: str, column: str, what: str) -> int:
    """Returns the number of rows, once every id is known to be present and unique."""
    return sum(row["row_count"] for row in checked_ids(warehouse, rows, column, what))


def checked_ids(
    warehouse: Warehouse,
    rows: str,
    column: str,
    what: str,
    by: str | None = None,
    summed: str | None = None,
    counted: Collection[str] = (),
) -> list[Row]:
    """The same check. It returns the rows of check_ids.sql: one for each value of the column `by`."""
    counts = warehouse.rows("warehouse/check_ids.sql", rows=rows, column=column, by=by, summed=summed, counted=counted)
    found = [row for row in counts if row["row_count"]]
    problems = []
    if without_id := sum(row["without_id"] for row in found):
        problems.append(f"{without_id:,} rows have no id")
    if repeated := sum(row["repeated_ids"] for row in found):
        named = sorted({row[end] for row in found for end in ("first_repeated", "last_repeated")} - {None})
        examples = dict.fromkeys([named[0], named[-1]])
        problems.append(f"{repeated:,} ids are repeated, such as {' and '.join(map(repr, examples))}")
    if problems:
        raise LeadhiveError(f"In {what}, {' and '.join(problems)}. Correct the rows, or leave them out with `where`.")
    return found


def report_no_match(run: Run, what: str, ids: int, example: str, against: str, source: str | None) -> None:
    """Stops for a source that has enough ids to rule out chance, and otherwise warns."""
    problem = f"No id of {what}, such as {example!r}, is among {against}."
    advice = "Check the id columns, and how each spells an id."
    if source and ids >= MIN_UNMATCHED_IDS:
        stop_unless_accepted(run, "no_match", f"{problem} {advice}", source, lasts=True)
    else:
        run.warn(f"ids of {what}", problem, advice)


def warn_on_swing(run: Run, what: str, now: float, before: float, before_day: date | None) -> None:
    """For counts: warns when the change is a large part of the earlier value."""
    if before and abs(now - before) / before > run.project.warn_on_swing:
        run.warn(what, f"{what} went from {before:,} on {before_day} to {now:,} on {run.day}.", _AFTER_A_SWING)


def warn_on_shift(run: Run, what: str, now: float, before: float, before_day: date | None) -> None:
    """For shares: warns when the change is large in points."""
    if abs(now - before) > run.project.warn_on_swing:
        run.warn(what, f"{what} went from {before:.0%} on {before_day} to {now:.0%} on {run.day}.", _AFTER_A_SWING)
