"""Counts a selected audience."""

from leadhive.errors import LeadhiveError
from leadhive.warehouse.run import Run


def sizes_of(run: Run, rows: str, *, with_left: bool = False) -> dict[str, int]:
    """From the rows of audience.sql."""
    found = run.warehouse.rows("audiences/sizes.sql", rows=rows, with_left=with_left)
    if repeated := [row["repeated"] for row in found if row["repeated"]]:
        raise LeadhiveError(f"The source has several rows for {repeated[0]!r} on {run.day}, so the list would too.")

    def total(**wanted: object) -> int:
        return sum(row["members"] for row in found if wanted.items() <= row.items())

    if with_left:
        return {"rows": total(), **{change: total(change=change) for change in ("joined", "stayed", "left")}}
    return {"rows": total(is_chosen=1, is_held=0), "held_back": total(is_chosen=1, is_held=1), "members": total()}
