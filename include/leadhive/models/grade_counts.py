"""Counts a published day's grades, and warns when the mix looks wrong."""

import logging
from collections.abc import Sequence
from typing import Any

from leadhive.errors import LeadhiveError
from leadhive.models import conversion
from leadhive.models.schema import ScorerTables
from leadhive.warehouse.checks import warn_on_shift, warn_on_swing
from leadhive.warehouse.publishing import last_published, publish_rows, read_published, replace
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Row

log = logging.getLogger(__name__)

CROWDED_GRADE_SHARE = 0.95
TOP_LEADS = 100


def publish_counts(run: Run, tables: ScorerTables, from_model: Sequence[Row] = ()) -> list[dict[str, Any]]:
    """`from_model` gives the conversion for a day that has no held-out leads of its own."""
    if not (graded_rows := read_published(run, tables.grade.name, run.day)):
        raise LeadhiveError(f"{run.day} is not published in {tables.grade.name}. Run the task grade first.")
    counts = sorted(run.warehouse.rows("models/count_grades.sql", graded=graded_rows), key=lambda row: row["grade"])
    if from_model and not any(row["holdout_leads"] for row in counts):
        counts = [row | measured for row, measured in zip(counts, from_model, strict=True)]
    for text in conversion.inversions(counts):
        log.warning("%s", text)
    total = sum(row["leads"] for row in counts)
    earlier_day, earlier = last_published(run, tables.gradecount)
    before = {row["grade"]: row["leads"] for row in earlier}
    warn_on_swing(run, "The number of leads", total, sum(before.values()), earlier_day)
    for row in counts:
        grade, share = row["grade"], row["leads"] / total
        if share >= CROWDED_GRADE_SHARE:
            log.warning(
                "%.0f%% of the leads got %s. Shares of the leads may serve better: "
                "grades: {top: {A: 0.05, B: 0.2, C: 0.4, D: 0.6}}",
                *(share * 100, grade),
            )
        if before:
            warn_on_shift(run, f"The share of grade {grade}", share, before[grade] / sum(before.values()), earlier_day)
    top = run.warehouse.render("models/top_leads.sql", graded=graded_rows, leads=TOP_LEADS)
    replace(run, tables.top, {"p_date": run.day}, top)
    publish_rows(run, tables.gradecount, counts)
    return counts
