"""The tasks of a scorer's DAG. What needs pandas or XGBoost is imported inside them, to keep DAG parsing quick."""

from typing import TYPE_CHECKING, Any

from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.models.counting import publish_counts
from leadhive.models.leads import Leads
from leadhive.models.tables import ScorerTables
from leadhive.warehouse.checks import refuse_bad_ids
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, new_token
from leadhive.warehouse.tables import ensure
from leadhive.warehouse.writing import overwrite, publish, read

if TYPE_CHECKING:
    from leadhive.models.versions import Version


def featurize(run: Run, scorer: str) -> dict[str, Any]:
    """Turns the day's source rows into features, and checks their ids and labels."""
    if run.day < run.project.start_date:
        raise NotEnoughDataError(f"{run.day} is before start_date, {run.project.start_date}.")
    leads, tables = Leads(run, scorer), ScorerTables(run.project, scorer)
    table, partition = tables.featured(leads.types), _new_partition(run)
    ensure(run.warehouse, table)
    overwrite(run.warehouse, table, partition, leads.with_labels(run.day, leads.scorer.score_where))
    rows, source = read(run.warehouse, table.name, partition), leads.table.source.table
    row_count = refuse_bad_ids(run.warehouse, rows, "id", f"{source} on {run.day}")
    if not row_count:
        raise LeadhiveError(f"{source} has no leads to score on {run.day}.")
    leads.refuse_bad_labels(rows)
    return {"table": table.name, "partition": partition, "rows": row_count}


def train(run: Run, scorer: str) -> dict[str, Any]:
    """Finds the model for the day, and trains it first if the calendar or the trigger form asks for one."""
    from leadhive.models.choosing import model_for_day
    from leadhive.models.registry import Registry

    leads, registry = Leads(run, scorer), Registry(run, scorer)
    registry.prepare()
    metadata = registry.metadata(model_for_day(run, leads, registry))
    return {
        "model_version": metadata.name,
        "algorithm": metadata.recipe.algorithm,
        "auc": metadata.evaluation.auc,
        "likely_leaks": metadata.likely_leaks,
        "report": str(registry.folder(metadata.name) / "report.html"),
    }


def predict(run: Run, scorer: str) -> dict[str, Any]:
    """Compiles the model and scores every lead inside Hive."""
    from leadhive.models.predicting import earlier_probabilities, probabilities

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
    from leadhive.models import predicting

    difference = predicting.verify(run, _version(run, scorer), *_working_data(run))
    return {"largest_difference": difference}


def grade(run: Run, scorer: str) -> None:
    """Publishes each lead's grade, reasons and trend."""
    from leadhive.models.grading import graded

    tables, (featured, predicted, row_count) = ScorerTables(run.project, scorer), _working_data(run)
    ensure(run.warehouse, tables.grade, tables.gradecount, tables.top)
    query = graded(run, Leads(run, scorer), _version(run, scorer), featured, predicted, row_count)
    # Computed aside first, so that a failure leaves the published day as it was.
    rows = _staged(run, query, row_count)
    run.marks.unmark(tables.gradecount.name, [run.day])
    publish(run, tables.grade, rows, row_count)
    run.marks.settle(tables.grade.name, run.day)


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
    run.marks.settle(table.name, run.day)


def count_grades(run: Run, scorer: str) -> list[dict[str, Any]]:
    """Publishes the leads per grade, with the conversion rate of the held-out ones, and the best leads of each."""
    return publish_counts(run, ScorerTables(run.project, scorer))


def monitor(run: Run, scorer: str) -> dict[str, float]:
    """Records drift from the training data, and the outcomes of leads that were graded earlier."""
    from leadhive.models.monitoring import record_drift, record_outcomes

    tables, (featured, predicted, _) = ScorerTables(run.project, scorer), _working_data(run)
    ensure(run.warehouse, tables.drift, tables.outcome)
    record_outcomes(run, Leads(run, scorer))
    return record_drift(run, _version(run, scorer).metadata, featured, predicted)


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
    if changed := version.changed_since(run.project):
        raise LeadhiveError(f"The YAML of {', '.join(changed)} changed during this run. Clear it from featurize.")
    return version
