"""The tasks of a scorer's DAG. What needs pandas or XGBoost is imported inside them, to keep DAG parsing quick."""

import logging
from typing import TYPE_CHECKING, Any

from leadhive.config.scorers import TopShares
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.models.grade_counts import publish_counts
from leadhive.models.leads import Leads
from leadhive.models.schema import ScorerTables
from leadhive.warehouse.checks import refuse_bad_ids
from leadhive.warehouse.dry_run import UNWRITTEN
from leadhive.warehouse.publishing import publish
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, new_token
from leadhive.warehouse.tables import ensure, partitions
from leadhive.warehouse.volume import refuse_shrunken
from leadhive.warehouse.writing import count, overwrite, read

if TYPE_CHECKING:
    from leadhive.models.versions import Metadata, Version

log = logging.getLogger(__name__)


def featurize(run: Run, scorer: str) -> dict[str, Any]:
    """Turns the day's source rows into features, and checks their ids and labels."""
    if run.day < run.project.start_date:
        raise NotEnoughDataError(f"{run.day} is before start_date, {run.project.start_date}.")
    leads, tables = Leads(run, scorer), ScorerTables(run.project, scorer)
    for source in dict.fromkeys(filter(None, [leads.table.name, leads.scorer.label.event])):
        refuse_shrunken(run, source, tables.results.name)
    table, partition = tables.featured(leads.types), _new_partition(run)
    ensure(run.warehouse, table)
    overwrite(run.warehouse, table, partition, leads.with_labels(run.day, leads.scorer.score_where))
    rows, source = read(run.warehouse, table.name, partition), leads.table.source.table
    row_count = refuse_bad_ids(run.warehouse, rows, "id", f"{source} on {run.day}")
    if not row_count:
        raise LeadhiveError(f"{source} has no leads to score on {run.day}.")
    found, label = run.warehouse.row("models/filled.sql", rows=rows, features=leads.types), leads.scorer.label
    if found["bad_labels"]:
        leads.refuse_bad_labels(rows)
    if label.event and found["labelled"] and not found["won"]:
        leads.refuse_unmatched_outcomes(run.day)
    filled = {name: found[f"filled_{place}"] for place, name in enumerate(leads.types)}
    return {
        "table": table.name,
        "partition": partition,
        "rows": row_count,
        "labelled": found["labelled"],
        "filled": filled,
    }


def train(run: Run, scorer: str) -> dict[str, Any]:
    """Finds the model for the day, and trains it first if the calendar or the trigger form asks for one."""
    from leadhive.models.missing_values import refuse_missing_features
    from leadhive.models.registry import Registry
    from leadhive.models.training_calendar import model_for_day

    leads, registry = Leads(run, scorer), Registry(run, scorer)
    registry.prepare()
    metadata, featurized = registry.metadata(model_for_day(run, leads, registry)), run.result_of("featurize") or {}
    refuse_missing_features(run, leads, metadata, featurized.get("filled", {}), featurized.get("rows", 0))
    _warn_if_reloaded(run, leads, metadata, featurized.get("labelled", 0))
    return {
        "model_version": metadata.name,
        "algorithm": metadata.recipe.algorithm,
        "auc": metadata.evaluation.auc,
        "likely_leaks": metadata.likely_leaks,
        "report": str(registry.folder(metadata.name) / "report.html"),
    }


def predict(run: Run, scorer: str) -> dict[str, Any]:
    """Compiles the model and scores every lead inside Hive."""
    from leadhive.models.prediction import earlier_probabilities, probabilities

    leads, version = Leads(run, scorer), _version(run, scorer)
    table, partition = ScorerTables(run.project, scorer).predicted, _new_partition(run)
    ensure(run.warehouse, table)
    today = probabilities(run, leads, version, _rows_of(run, "featurize"), ["user_id", "starts_on", "label"])
    earlier = earlier_probabilities(run, leads, version, today)
    query = run.warehouse.render("models/predicted.sql", today=today, earlier=earlier)
    overwrite(run.warehouse, table, partition, query)
    return {"table": table.name, "partition": partition}


def verify(run: Run, scorer: str) -> dict[str, Any]:
    """Checks that every lead has one probability, and compares a sample with the native model."""
    from leadhive.models import prediction

    difference = prediction.verify(run, _version(run, scorer), *_working_data(run))
    return {"largest_difference": difference}


def grade(run: Run, scorer: str) -> None:
    """Publishes each lead's grade, reasons and trend."""
    from leadhive.models.grading import graded

    tables, (featured, predicted, row_count) = ScorerTables(run.project, scorer), _working_data(run)
    ensure(run.warehouse, tables.grade, tables.gradecount, tables.top)
    query = graded(run, Leads(run, scorer), _version(run, scorer), featured, predicted, row_count)
    # Computed aside first, so that a failure leaves the published day as it was.
    rows = _staged(run, query, row_count)
    publish(run, tables.grade, rows, row_count)


def classify(run: Run, scorer: str) -> None:
    """Publishes each lead's most probable class."""
    table, (_, predicted, row_count) = ScorerTables(run.project, scorer).classes, _working_data(run)
    ensure(run.warehouse, table)
    query = run.warehouse.render(
        "models/classify.sql",
        predicted=predicted,
        classes=run.project.scorers[scorer].label.classes,
        version=_version(run, scorer).metadata,
    )
    publish(run, table, _staged(run, query, row_count), row_count)


def count_grades(run: Run, scorer: str) -> list[dict[str, Any]]:
    """Publishes the leads per grade, with the conversion rate of the held-out ones, and the best leads of each."""
    from leadhive.models.registry import Registry

    metadata, settings = _version(run, scorer).metadata, run.project.scorers[scorer]
    # Shares of the leads that `score_where` leaves are not the shares of those that the model was measured on.
    are_same_grades = metadata.evaluation.graded_by in (None, settings.grades.model_dump()) and not (
        settings.score_where and isinstance(settings.grades, TopShares)
    )
    counts = publish_counts(
        run, ScorerTables(run.project, scorer), metadata.evaluation.conversion if are_same_grades else ()
    )
    if metadata.day == run.day:
        Registry(run, scorer).write_report(metadata, [row | {"p_date": run.day} for row in counts])
    return counts


def monitor(run: Run, scorer: str) -> dict[str, float]:
    """Records drift from the training data, and the outcomes of leads that were graded earlier."""
    from leadhive.models.monitoring import record_drift, record_outcomes

    tables = ScorerTables(run.project, scorer)
    ensure(run.warehouse, tables.drift, tables.outcome)
    record_outcomes(run, Leads(run, scorer))
    return record_drift(run, _version(run, scorer).metadata, *_working_data(run))


def latest_result(run: Run, scorer: str, task: str) -> dict[str, Any]:
    """Stands in for what an earlier task returned, from what is stored. For `leadhive render`."""
    from leadhive.models.registry import Registry

    if task == "train":
        if not (history := Registry(run, scorer).history(run.day)):
            raise LeadhiveError(f"{scorer} has no model for {run.day} yet, and this task's SQL is made from one.")
        return {"model_version": history[-1]}
    tables = ScorerTables(run.project, scorer)
    table = (tables.predicted if task == "predict" else tables.featured({})).name
    if not (found := partitions(run.warehouse, table, p_date=run.day)):
        return {"table": table, "partition": {"p_date": run.day, "p_run": UNWRITTEN}, "rows": 0}
    latest = max(found, key=lambda each: each["p_run"])
    return {"table": table, "partition": latest, "rows": count(run.warehouse, read(run.warehouse, table, latest))}


def _warn_if_reloaded(run: Run, leads: Leads, model: "Metadata", labelled: int) -> None:
    learned_from, scorer = model.train_rows + model.holdout_rows, leads.scorer
    is_comparable = model.day == run.day and model.origin != "import" and not (scorer.train_where or scorer.label.event)
    if is_comparable and min(labelled, scorer.sample_rows) > 2 * learned_from:
        log.warning(
            "%s learned from %s leads, and its training day now has %s with a label. Trigger the DAG with `retrain`.",
            *(model.name, f"{learned_from:,}", f"{labelled:,}"),
        )


def _new_partition(run: Run) -> dict[str, str]:
    """One per attempt, so that neither another run nor the query of a killed task can touch it."""
    return {"p_date": run.day.isoformat(), "p_run": new_token()}


def _rows_of(run: Run, task: str) -> Query:
    written = run.result_of(task)
    return read(run.warehouse, written["table"], written["partition"])


def _working_data(run: Run) -> tuple[Query, Query, int]:
    return _rows_of(run, "featurize"), _rows_of(run, "predict"), run.result_of("featurize")["rows"]


def _staged(run: Run, query: Query, row_count: int) -> Query:
    rows = read(run.warehouse, run.warehouse.scratch(query), {})
    if (found := refuse_bad_ids(run.warehouse, rows, "id", query.template)) != row_count:
        raise LeadhiveError(f"{found:,} of {row_count:,} leads got a result. Clear the run from featurize.")
    return rows


def _version(run: Run, scorer: str) -> "Version":
    from leadhive.models.registry import Registry

    version = Registry(run, scorer).load(run.result_of("train")["model_version"])
    if changed := version.metadata.changed_since(run.project):
        raise LeadhiveError(f"The YAML of {', '.join(changed)} changed during this run. Clear it from featurize.")
    return version
