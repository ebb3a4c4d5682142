"""Grades verified scores."""

from contextlib import ExitStack
from datetime import date
from typing import Any

from leadhive.config.scorers import DEFAULT_BOUNDS, Bounds, TopShares
from leadhive.errors import LeadhiveError
from leadhive.features.leads import Leads
from leadhive.saved.labels import leaves_hardly_any
from leadhive.saved.readings import OVERRIDE, UNIT_COLUMNS
from leadhive.saved.versions import Metadata, Version
from leadhive.scoring import trends
from leadhive.scoring.explaining import explained
from leadhive.scoring.featurizing import Featured
from leadhive.scoring.prediction import is_open, lowest_score
from leadhive.scoring.results import Counts
from leadhive.templating.quoting import null_of
from leadhive.warehouse.checks import refuse_bad_ids
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.writing import read

# Not infinity, which JSON cannot hold.
_UNREACHED = 1e300
_MACROS = "macros/grades.sql"
BY_SHARES_NOTE = (
    "Hardly any open lead reaches a chance of 60%, so leads are graded by shares: A for the best 5% of the open ones, "
    "B up to 20%, C up to 40% and D up to 60%.",
    "Set `grades` to choose otherwise.",
)


def are_crowded_out(leads: Leads, counts: Counts) -> bool:
    """Whether bounds that nobody chose would leave hardly any open lead an A or a B."""
    are_default = leads.scorer.may_grade_by_shares and leads.scorer.grades == DEFAULT_BOUNDS
    return are_default and leaves_hardly_any(counts.open_a_or_b, counts.open_leads)


def lower_bounds(leads: Leads, grades: Bounds | TopShares, predicted: str, counts: Counts) -> list[float]:
    """Shares are of the open leads, if there are any."""
    condition = is_open(leads) if counts.open_leads else "TRUE"
    return bounds_among(leads.run, grades, predicted, condition, counts.open_leads or counts.row_count)


def bounds_among(run: Run, grades: Bounds | TopShares, scored: str, condition: str, total: int) -> list[float]:
    """Shares are of the `total` rows that meet the condition."""
    if isinstance(grades, Bounds):
        return grades.in_order
    among = {"predicted": scored, "counts": condition, "total": total}
    found = run.warehouse.row("models/share_bounds.sql", shares=grades.top.in_order, **among)
    return [_UNREACHED if bound is None else bound for bound in found.values()]


def graded(
    leads: Leads,
    version: Version,
    featured: Featured,
    predicted: str,
    bounds: list[float],
    stack: ExitStack,
    explained_from: float | None = None,
    moved: Query | None = None,
) -> Query:
    """The day's rows, known to be one for each lead. They last as long as the stack.

    From `explained_from` on, the predictions have their reasons.
    """
    run, scorer, warehouse, template = leads.run, leads.scorer, leads.run.warehouse, "models/grade.sql"
    came_with_scores = explained_from is not None and explained_from <= lowest_score(scorer.reasons, bounds)
    is_replaced, joined, is_unique = warehouse.is_replaced(template), None, True
    if scorer.reasons and (is_replaced or not came_with_scores):
        which = {"bounds": bounds, "grades": scorer.reasons, "features": version.metadata.types}
        chosen = warehouse.render("models/to_explain.sql", featured=featured.rows, predicted=predicted, **which)
        joined, is_unique = explained(run, version, chosen, stack)
    columns = grade_columns(leads, version.metadata, bounds, has_joined_reasons=bool(joined), has_moved_by=bool(moved))
    query = warehouse.render(
        template, predicted=predicted, explained=joined, moved=moved, version=version.name, **columns
    )
    return _checked(run, query, predicted, featured.row_count, keeps_rows=is_unique and not is_replaced)


def grade_columns(
    leads: Leads, model: Metadata, bounds: list[float], *, has_joined_reasons: bool, has_moved_by: bool = False
) -> dict[str, Any]:
    """The expressions of grade.sql."""
    sql, scorer, nothing = leads.run.warehouse.macros(_MACROS), leads.scorer, null_of("string")
    own, verdict = sql.grade_of(sql.score(), bounds), f"leads.{OVERRIDE}"
    reasons = "explained.reasons" if has_joined_reasons else sql.reasons_for(own, scorer.reasons)
    moved_by = "moved.features" if has_moved_by else nothing
    changes = sql.changes(trends.has_moved(leads, model), bounds, leads.kind.highest == 1, moved_by)
    return {
        "scores": {column.name: getattr(sql, macro)() for column, macro in leads.kind.score_columns.items()},
        "grade": sql.overridden(own, verdict) if scorer.overrides else own,
        "split": _split(leads, model, leads.last_start(leads.run.day)),
        "reasons": sql.without_private(reasons, leads.private) if scorer.reasons else nothing,
        "trend": trends.trend(leads, model),
        "changes": changes if scorer.trend else nothing,
        "model_grade": own,
        "override": sql.reason_of(verdict) if scorer.overrides else nothing,
    }


def classified(run: Run, leads: Leads, version: Version, predicted: str, row_count: int) -> Query:
    template, variables = (
        "models/classify.sql",
        {"classes": leads.kind.classes, "split": _split(leads, version.metadata, None)},
    )
    query = run.warehouse.render(template, predicted=predicted, version=version.name, **variables)
    return _checked(run, query, predicted, row_count, keeps_rows=not run.warehouse.is_replaced(template))


def _split(leads: Leads, model: Metadata, last_start: date | None) -> str:
    sql = leads.run.warehouse.macros(_MACROS)
    # Nothing is known to have been kept from a model that was trained elsewhere.
    units = [name for name in UNIT_COLUMNS[model.held_out_by] if name in ("user_id", *leads.carried)]
    held_out = None if model.origin == "import" else sql.is_held_out(model.held_out_from, units)
    return str(sql.split(held_out, last_start, last_start and leads.scorer.label.since))


def _checked(run: Run, query: Query, predicted: str, row_count: int, *, keeps_rows: bool) -> Query:
    """Finds a fault while the published day is still whole. A query that keeps verified rows needs no copy."""
    if keeps_rows:
        # Neither of these starts a job on Hive, as a row of the query's joins would.
        run.warehouse.rows("warehouse/compile.sql", rows=query, value="1", condition="TRUE")
        rows, found = query, row_count if run.warehouse.rows("warehouse/any_row.sql", rows=predicted) else 0
    else:
        rows = read(run.warehouse, run.warehouse.scratch(query), {})
        found = refuse_bad_ids(run.warehouse, rows, "id", query.template)
    if found != row_count:
        raise LeadhiveError(f"{found:,} of {row_count:,} leads got a result. Clear the run from featurize.")
    return rows
