"""Watches a model in use: drift from its training data, and what becomes of the leads that it graded."""

from collections import Counter
from datetime import date, timedelta

from leadhive.errors import LeadhiveError
from leadhive.features.leads import Leads
from leadhive.lifecycle.registry import Registry
from leadhive.lifecycle.sampling import fetch_frame, fetch_share
from leadhive.lifecycle.schema import ScorerTables
from leadhive.saved.versions import SCORE, Version
from leadhive.scoring.featurizing import SAMPLED_LEADS, Featured
from leadhive.training.replay import compared
from leadhive.warehouse.publishing import publish, publish_rows, published_among
from leadhive.warehouse.run import Run

# The ages, in days, at which graded leads are looked at again.
OUTCOME_AGES = (1, 7, 30, 90)
COMPARED_AGES = (7, 14, 30, 60, 90)
# Beside all that were won.
_COMPARED_LEADS = 50_000


def record_drift(run: Run, version: Version, featured: Featured) -> dict[str, float]:
    metadata = version.metadata
    share = SAMPLED_LEADS / featured.row_count
    sample = fetch_share(run.warehouse, featured.stored, metadata.types | {"label": "number"}, share)
    if sample.empty:
        raise LeadhiveError("This run's features are gone, so its drift is unknown. Clear it from featurize.")
    if metadata.learning.from_open_leads and sample["label"].isna().any():
        sample = sample[sample["label"].isna()].copy()
    sample[SCORE] = version.fitted.scores(sample)
    drift = {
        name: round(bins.psi(Counter(bins.of(sample[name]).tolist())), 6) for name, bins in metadata.baseline.items()
    }
    for name, psi in drift.items():
        if psi > run.project.scorers[metadata.scorer].drift_psi:
            text = f"Drift: {name} has a PSI of {psi:.2f} against the training data of {metadata.name}."
            run.warn(f"drift of {name}", text, "If the leads have really changed, trigger the scorer with `retrain`.")
    rows_of_drift = [{"feature": name, "psi": psi, "model_version": metadata.name} for name, psi in drift.items()]
    publish_rows(run, ScorerTables(run.project, metadata.scorer).drift, rows_of_drift)
    return drift


def record_outcomes(run: Run, leads: Leads) -> None:
    tables, label = ScorerTables(run.project, leads.name), leads.scorer.label
    ages = {*OUTCOME_AGES, label.within or 1}
    days = _graded(run, tables.grade.name, ages)
    if not days:
        return
    # Not the day's scored leads: score_where usually drops a lead as soon as it has an outcome.
    results = leads.results(run.warehouse.render("models/scored_on.sql", table=tables.grade.name, days=days), run.day)
    outcomes = run.warehouse.render(
        "models/outcomes.sql", table=tables.grade.name, days=days, results=results, label=label
    )
    publish(run, tables.outcome, outcomes)


def compare_published(run: Run, leads: Leads, open_leads: int) -> None:
    """The backtest's comparison, for the scores that were published a week ago or more."""
    label, table = leads.scorer.label, ScorerTables(run.project, leads.name).grade.name
    # A later win would be beyond the horizon.
    ages = {min(age, label.within or age) for age in COMPARED_AGES}
    if not (days := label.is_of_open_leads and _graded(run, table, ages)):
        return
    share = min(_COMPARED_LEADS / len(days) / (open_leads or 1), 1)
    variables = {"table": table, "days": days, "day": run.day, "age": leads.age_feature, "share": share}
    query = run.warehouse.render("models/published_outcomes.sql", results=leads.with_labels(run.day), **variables)
    rows = fetch_frame(run.warehouse, query, dict.fromkeys(("score", "age", "won"), "number"))
    registry = Registry(run, leads.name)
    if len(rows) and ((stored := registry.replay("published").read()) is None or stored.through <= run.day):
        rows["weight"] = rows["won"].where(rows["won"] == 1, 1 / share)
        registry.replay("published").write(compared(rows, run.day, label.within))


def _graded(run: Run, table: str, ages: set[int]) -> list[date]:
    return sorted(published_among(run, table, (run.day - timedelta(days=age) for age in ages)))
