"""Watches a model in use: drift from its training data, and what becomes of the leads that it graded."""

import logging
from collections import defaultdict
from datetime import timedelta

from leadhive.models.leads import Leads
from leadhive.models.schema import ScorerTables
from leadhive.models.versions import SCORE, Metadata
from leadhive.warehouse.publishing import publish, publish_rows, published_days
from leadhive.warehouse.run import Run

log = logging.getLogger(__name__)

# The ages, in days, at which graded leads are looked at again.
OUTCOME_AGES = (1, 7, 30, 90)
# Chance adds about (bins - 1) / leads to a PSI, which at this size is far below any level that warns.
DRIFT_LEADS = 50_000


def record_drift(run: Run, metadata: Metadata, featured: str, predicted: str, row_count: int) -> dict[str, float]:
    counts: dict[str, dict[int, int]] = defaultdict(dict)
    features = {name: bins for name, bins in metadata.baseline.items() if name != SCORE}
    share = DRIFT_LEADS / row_count
    for rows, columns in ((featured, features), (predicted, {SCORE: metadata.baseline[SCORE]})):
        for row in run.warehouse.rows("models/bin_counts.sql", rows=rows, columns=columns, share=share):
            counts[row["name"]][row["bin"]] = row["leads"]
    drift = {name: round(bins.psi(counts[name]), 6) for name, bins in metadata.baseline.items()}
    for name, psi in drift.items():
        if psi > run.project.scorers[metadata.scorer].drift_psi:
            log.warning("Drift: %s has a PSI of %.2f against the training data of %s.", name, psi, metadata.name)
    rows_of_drift = [{"feature": name, "psi": psi, "model_version": metadata.name} for name, psi in drift.items()]
    publish_rows(run, ScorerTables(run.project, metadata.scorer).drift, rows_of_drift)
    return drift


def record_outcomes(run: Run, leads: Leads) -> None:
    tables, label = ScorerTables(run.project, leads.name), leads.scorer.label
    ages = {*OUTCOME_AGES, label.within or 1}
    days = sorted({run.day - timedelta(days=age) for age in ages} & published_days(run, tables.grade.name))
    if not days:
        return
    if label.is_each_day:
        scored = run.warehouse.render("models/scored_on.sql", table=tables.grade.name, days=days)
        results = leads.label_in_time([scored], run.day, with_features=False)
    else:
        # Not the day's scored leads: score_where usually drops a lead as soon as it has an outcome.
        results = leads.with_labels(run.day)
    outcomes = run.warehouse.render(
        "models/outcomes.sql", table=tables.grade.name, days=days, results=results, label=label
    )
    publish(run, tables.outcome, outcomes)
