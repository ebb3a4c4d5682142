"""Publishes a day's grades and their counts, and warns when the mix looks wrong."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from leadhive.config.scorers import GRADES
from leadhive.errors import LeadhiveError
from leadhive.lifecycle.schema import ScorerTables
from leadhive.training import conversion
from leadhive.warehouse.checks import warn_on_shift, warn_on_swing
from leadhive.warehouse.publishing import last_published, publish, publish_rows, read_published, replace
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row
from leadhive.warehouse.state import GradeSteps

CROWDED_GRADE_SHARE = 0.95
TOP_LEADS = 100
PROBABILITY_STEPS = 1000
_COUNT = "models/count_grades.sql"


def publish_grades(run: Run, tables: ScorerTables, rows: Query, row_count: int, scale: float = 1) -> None:
    """The count that proves the day whole is kept for `publish_counts`, which saves a pass. `scale` is a high score."""
    kept = run.state.grade_steps(tables.scorer, run.day)

    def count_rows(written: Query) -> int:
        kept.write(counted := _count(run, tables, written, scale))
        return sum(row["leads"] for row in counted.rows)

    kept.file.remove()
    # A team's own template may leave leads out.
    publish(run, tables.grade, rows, row_count, count_rows=None if run.warehouse.is_replaced(_COUNT) else count_rows)


def publish_counts(
    run: Run, tables: ScorerTables, from_model: Sequence[Row] = (), scale: float = 1, *, of_the_day: bool = True
) -> list[dict[str, Any]]:
    """`from_model` gives the conversion for a day with no held-out leads of its own."""
    if not (graded_rows := read_published(run, tables.grade.name, run.day)):
        raise LeadhiveError(f"{run.day} is not published in {tables.grade.name}. Run the task grade first.")
    kept = run.state.grade_steps(tables.scorer, run.day)
    counted = kept.read() or _count(run, tables, graded_rows, scale)
    kept.file.remove()
    steps = counted.rows if of_the_day else [row | {"holdout_leads": 0, "holdout_won": 0} for row in counted.rows]
    counts = [_of_grade(grade, [row for row in steps if row["grade"] == grade]) for grade in GRADES]
    for row in counts if tables.score == "value" else ():
        row["value"] = round(math.fsum(step["value"] for step in steps if step["grade"] == row["grade"]), 4)
    if from_model and not any(row["holdout_leads"] for row in counts):
        counts = [row | measured for row, measured in zip(counts, from_model, strict=True)]
    # As with a private tag's values, how private scores are spread is for the pages alone.
    told = [] if tables.scorer in run.project.privacy.names else counts
    for text in conversion.inversions(told):
        run.warn(text.partition(":")[0], text, "Trigger the scorer with `retrain`.")
    total, open_leads = (sum(row[key] for row in counts) for key in ("leads", "open_leads"))
    earlier_day, earlier = last_published(run, tables.gradecount)
    before = {row["grade"]: row["leads"] for row in earlier}
    warn_on_swing(run, "The number of leads", total, sum(before.values()), earlier_day)
    for row in told:
        grade, share = row["grade"], row["leads"] / total
        if (crowded := row["open_leads"] / open_leads if open_leads else share) >= CROWDED_GRADE_SHARE:
            advice = "Shares of the leads may serve better: grades: {top: {A: 0.05, B: 0.2, C: 0.4, D: 0.6}}"
            run.warn("spread of the grades", f"{crowded:.0%} of the leads got {grade}.", advice)
        if before:
            warn_on_shift(run, f"The share of grade {grade}", share, before[grade] / sum(before.values()), earlier_day)
    stepped = {"graded": graded_rows, "steps": counted.steps, "score": tables.score}
    top = run.warehouse.render("models/top_leads.sql", leads=TOP_LEADS, first_steps=_first_steps(steps), **stepped)
    replace(run, tables.top, {"p_date": run.day}, top)
    publish_rows(run, tables.gradecount, counts)
    return counts


def _count(run: Run, tables: ScorerTables, graded: Query, scale: float) -> GradeSteps:
    steps = PROBABILITY_STEPS / scale
    return GradeSteps(steps=steps, rows=run.warehouse.rows(_COUNT, graded=graded, steps=steps, score=tables.score))


def _of_grade(grade: str, steps: Sequence[Row]) -> Row:
    held_out, won = (sum(row[name] or 0 for row in steps) for name in ("holdout_leads", "holdout_won"))
    return {
        "grade": grade,
        "leads": sum(row["leads"] for row in steps),
        "open_leads": sum(row["leads"] for row in steps if row["is_open"]),
        "holdout_leads": held_out,
        "conversion_rate": won / held_out if held_out else None,
    }


def _first_steps(steps: Sequence[Row]) -> dict[tuple[str, int], int]:
    """By grade and `is_open`: the lowest step that has one of the best leads."""
    first: dict[tuple[str, int], int] = {}
    above: Counter[tuple[str, int]] = Counter()
    for row in sorted(steps, key=lambda row: (-row["step"], row["grade"], row["is_open"])):
        if above[group := (row["grade"], row["is_open"])] < TOP_LEADS:
            first[group] = row["step"]
            above[group] += row["leads"]
    return first
