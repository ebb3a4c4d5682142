"""The tasks of a scorer's DAG. What needs pandas or XGBoost is imported inside them, to keep DAG parsing quick."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from leadhive import upgrades
from leadhive.config.scorers import BY_SHARES, TopShares
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.features.examples import leads_of
from leadhive.features.leads import Leads
from leadhive.lifecycle.schema import ScorerTables
from leadhive.saved.definitions import shaping_templates
from leadhive.scoring import featurizing
from leadhive.scoring.grade_counts import publish_counts, publish_grades
from leadhive.scoring.results import Counts, Featurized, Predicted, Trained, Written, as_xcom, result_of
from leadhive.sources.volume import refuse_shrunken
from leadhive.warehouse.dry_run import UNWRITTEN
from leadhive.warehouse.publishing import publish
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, new_token
from leadhive.warehouse.tables import ensure, partitions
from leadhive.warehouse.writing import overwrite, read

if TYPE_CHECKING:
    from leadhive.saved.versions import Metadata, Version

log = logging.getLogger(__name__)

# Ends the name of a working partition that has the earlier day's features.
_EARLIER = "_earlier"


def reads_tags(run: Run, scorer: str) -> bool:
    return bool(leads_of(run, scorer).tags)


def featurize(run: Run, scorer: str) -> dict[str, Any]:
    """Turns the day's source rows into features, and checks their ids and labels."""
    from leadhive.lifecycle.registry import Registry

    if run.day < run.project.start_date:
        raise NotEnoughDataError(f"{run.day} is before start_date, {run.project.start_date}.")
    run = featurizing.keeping_windows(run, scorer)
    leads, tables = leads_of(run, scorer), ScorerTables(run.project, scorer)
    is_counted = featurizing.scores_every_row(leads)
    for source in [] if is_counted else run.project.sources_of_scorer(scorer):
        refuse_shrunken(run, source, tables.results.name)
    registry = Registry(run, scorer)
    # What the model in use has settled. If a new one settles it otherwise, `train` featurizes again.
    if (leads.scorer.other_sources or leads.age_feature) and (model := registry.fitting(registry.in_use(run.day))):
        leads = leads.as_learned_by(model)
    result = featurizing.featurize(run, leads, _new_partition(run))
    if is_counted:
        refuse_shrunken(run, leads.table.name, tables.results.name, counted=featurizing.known_sizes(leads, result.rows))
    return as_xcom(result)


def train(run: Run, scorer: str) -> dict[str, Any]:
    """Finds the model for the day, and trains it first if the calendar or the trigger form asks for one."""
    from leadhive.lifecycle.calendar import model_for_day
    from leadhive.lifecycle.missing_values import refuse_missing_features
    from leadhive.lifecycle.registry import Registry

    leads, registry = leads_of(run, scorer), Registry(run, scorer)
    registry.prepare()
    stored = registry.metadata(model_for_day(run, leads, registry))
    if (metadata := upgrades.with_templates(stored, shaping_templates(run.project, scorer))) is not stored:
        registry.write_metadata(metadata)
    for about, text in metadata.cautions.items():
        run.warn(f"the model's {about}", text, "The Models page has its report.")
    result = Trained(
        model_version=metadata.name,
        algorithm=metadata.recipe.algorithm,
        auc=metadata.evaluation.auc,
        likely_leaks=metadata.likely_leaks,
        learned=metadata.learning.note,
        cautions=list(metadata.cautions.values()),
        report=str(registry.folder(metadata.name) / "report.html"),
    )
    if run.result_of("featurize"):
        leads, featurized = leads.as_learned_by(metadata), result_of(run, "featurize", Featurized)
        if metadata.derived.keys() - set(featurized.derived) or leads.zero_is_open != featurized.zero_is_open:
            log.info("This model reads the leads in another way than the one before, so they are featurized again.")
            again = leads_of(featurizing.keeping_windows(run, scorer), scorer).as_learned_by(metadata)
            result.featured = featurized = featurizing.featurize(again.run, again, _new_partition(run))
        # A model of open leads knows nothing of what a closed one has.
        known = featurized.rows - featurized.labelled * metadata.learning.from_open_leads
        refuse_missing_features(run, leads, metadata, featurized.filled, known)
        _warn_if_reloaded(run, leads, metadata, featurized.labelled)
    return as_xcom(result)


def predict(run: Run, scorer: str) -> dict[str, Any]:
    """Compiles the model and scores every lead inside Hive."""
    from leadhive.scoring import prediction

    leads, version, featured = _so_far(run, scorer)
    table, partition = ScorerTables(run.project, scorer).predicted, _new_partition(run)
    ensure(run.warehouse, table)
    store = partial(overwrite, run.warehouse, table, partition)
    copies: list[Written] = []

    def copy(earlier: Query) -> Query:
        own = ScorerTables(run.project, scorer).featured(version.metadata.types)
        own = replace(own, columns=[each for each in own.columns if each.name in ("id", *version.metadata.types)])
        copies.append(Written(table=own.name, partition=partition | {"p_run": partition["p_run"] + _EARLIER}))
        overwrite(run.warehouse, own, copies[0].partition, earlier)
        return copies[0].read(run)

    backend, explained_from = prediction.predict(run, leads, version, featured.rows, store, copy)
    # Counted here and judged by verify, which then needs no application of its own on YARN.
    counts = prediction.counts_of(leads, version.metadata, read(run.warehouse, table.name, partition))
    found: dict[str, Any] = {"backend": backend, "explained_from": explained_from, "earlier": next(iter(copies), None)}
    return as_xcom(Predicted(table=table.name, partition=partition, counts=counts, **found))


def verify(run: Run, scorer: str) -> dict[str, Any]:
    """Checks that every lead has one score, and compares a sample with the native model."""
    from leadhive.scoring.verification import largest_difference, refuse_miscounted

    (_, version, featured), predicted = _so_far(run, scorer), result_of(run, "predict", Predicted)
    refuse_miscounted(predicted.counts, _featurized(run))
    return {"largest_difference": largest_difference(run, version, featured, predicted.read(run))}


def grade(run: Run, scorer: str) -> dict[str, Any]:
    """Publishes each lead's grade, reasons and trend."""
    from leadhive.lifecycle.registry import Registry
    from leadhive.scoring.grading import BY_SHARES_NOTE, are_crowded_out, graded, lower_bounds
    from leadhive.scoring.trends import moved_by

    (leads, version, featured), tables = _so_far(run, scorer), ScorerTables(run.project, scorer)
    ensure(run.warehouse, tables.grade, tables.gradecount, tables.top)
    predicted = result_of(run, "predict", Predicted)
    registry = Registry(run, scorer)
    if turns := (grades := registry.grades(run.day)) == leads.scorer.grades and are_crowded_out(
        leads, predicted.counts
    ):
        grades = BY_SHARES
        run.warn("grades by shares", *BY_SHARES_NOTE)
    bounds = lower_bounds(leads, grades, predicted.read(run), predicted.counts)
    with ExitStack() as stack:
        moved = moved_by(leads, version, featured.rows, predicted, stack)
        rows = graded(leads, version, featured, predicted.read(run), bounds, stack, predicted.explained_from, moved)
        if turns:
            run.state.by_shares_since(scorer).write(run.day)
        publish_grades(run, tables, rows, featured.row_count, _high_score(version.metadata))
    registry.note_usage(version.name, leads.usage(bounds))
    return {"note": " ".join(BY_SHARES_NOTE)} if grades != leads.scorer.grades else {}


def grade_accounts(run: Run, scorer: str) -> dict[str, int]:
    """Publishes each account's chance that any of its open leads is won, its grade, and its best lead."""
    from leadhive.lifecycle.registry import Registry
    from leadhive.saved.figures import Accounts
    from leadhive.scoring.accounts import publish_accounts

    # A model from before the source named its accounts has not measured them, so only the best lead counts.
    measured, grades = _version(run, scorer).metadata.accounts or Accounts(), Registry(run, scorer).grades(run.day)
    predicted = result_of(run, "predict", Predicted).read(run)
    return {"accounts": publish_accounts(run, ScorerTables(run.project, scorer), predicted, measured, grades)}


def classify(run: Run, scorer: str) -> None:
    """Publishes each lead's most probable class."""
    from leadhive.scoring.grading import classified

    (leads, version, featured), table = _so_far(run, scorer), ScorerTables(run.project, scorer).classes
    ensure(run.warehouse, table)
    rows = classified(run, leads, version, result_of(run, "predict", Predicted).read(run), featured.row_count)
    publish(run, table, rows, featured.row_count)


def count_grades(run: Run, scorer: str) -> list[dict[str, Any]]:
    """Publishes the leads per grade, with the conversion rate of the held-out ones, and the best leads of each."""
    from leadhive.lifecycle.registry import Registry

    metadata, settings = _version(run, scorer).metadata, run.project.scorers[scorer]
    found, grades = metadata.evaluation, Registry(run, scorer).grades(run.day)
    are_open = metadata.learning.from_open_leads or settings.label.is_each_day
    # Shares of the open leads, or of those that `score_where` leaves, are not shares of the rows that were measured.
    are_same_grades = found.graded_by in (None, settings.grades.model_dump()) and not (
        settings.overrides or (isinstance(grades, TopShares) and (settings.score_where or not are_open))
    )
    conversion = found.conversion(by_shares=grades != settings.grades) if are_same_grades else ()
    tables, scale = ScorerTables(run.project, scorer), _high_score(metadata)
    # The day's held-out leads are closed, and tell nothing of a model of open ones.
    counts = publish_counts(run, tables, conversion, scale, of_the_day=not metadata.learning.from_open_leads)
    if metadata.day == run.day:
        Registry(run, scorer).write_report(metadata, [row | {"p_date": run.day} for row in counts])
    return [] if scorer in run.project.privacy.names else counts


def monitor(run: Run, scorer: str) -> dict[str, float]:
    """Records drift from the training data, and the outcomes of leads that were graded earlier."""
    from leadhive.scoring.monitoring import compare_published, record_drift, record_outcomes

    (leads, version, featured), tables = _so_far(run, scorer), ScorerTables(run.project, scorer)
    ensure(run.warehouse, tables.drift, tables.outcome)
    record_outcomes(run, leads.with_derived())
    compare_published(run, leads.with_derived(), result_of(run, "predict", Predicted).counts.open_leads)
    return record_drift(run, version, featured)


def latest_result(run: Run, scorer: str, task: str) -> dict[str, Any]:
    """Stands in for what an earlier task returned, from what is stored. For `leadhive render`."""
    from leadhive.lifecycle.registry import Registry
    from leadhive.scoring import prediction

    if task == "train":
        if not (version := Registry(run, scorer).in_use(run.day)):
            raise LeadhiveError(f"{scorer} has no model for {run.day} yet, and this task's SQL is made from one.")
        return {"model_version": version}
    leads, tables = leads_of(run, scorer), ScorerTables(run.project, scorer)
    featured, predicted = (_latest(run, table.name) for table in (tables.featured({}), tables.predicted))
    counts = Counts(row_count=1, checksum=0, without_score=0)
    if predicted.partition["p_run"] != UNWRITTEN:
        counts = prediction.counts_of(
            leads,
            Registry(run, scorer).metadata(latest_result(run, scorer, "train")["model_version"]),
            predicted.read(run),
        )
    if task == "featurize":
        is_sample = leads.are_plain and counts.row_count > featurizing.SAMPLED_LEADS
        sizes: dict[str, Any] = {"rows": counts.row_count, "checksum": counts.checksum}
        return as_xcom(Featurized(**vars(featured), **sizes, is_sample=is_sample, has_overrides=True))
    explained_from = 0.0 if leads.scorer.scoring in ("udf", "auto") else None
    return as_xcom(
        Predicted(**vars(predicted), backend=leads.scorer.scoring, explained_from=explained_from, counts=counts)
    )


def _latest(run: Run, table: str) -> Written:
    found = [each for each in partitions(run.warehouse, table, p_date=run.day) if not each["p_run"].endswith(_EARLIER)]
    unwritten = {"p_date": str(run.day), "p_run": UNWRITTEN}
    return Written(table=table, partition=max(found, key=lambda each: each["p_run"]) if found else unwritten)


def _warn_if_reloaded(run: Run, leads: Leads, model: "Metadata", labelled: int) -> None:
    learned_from, scorer = model.sample_size, leads.scorer
    is_comparable = (
        model.day == run.day
        and model.origin != "import"
        and not (scorer.train_where or scorer.label.event or model.learning.from_open_leads)
    )
    if is_comparable and min(labelled, scorer.sample_rows) > 2 * learned_from:
        text = (
            f"{model.name} learned from {learned_from:,} leads, and its training day now has {labelled:,} with a label."
        )
        run.warn("training day", text, "Trigger the DAG with `retrain`.")


def _high_score(model: "Metadata") -> float:
    return min(max([1, *map(abs, model.evaluation.bounds)]), model.kind.highest)


def _new_partition(run: Run) -> dict[str, str]:
    """One per attempt, so that neither another run nor the query of a killed task can touch it."""
    return {"p_date": run.day.isoformat(), "p_run": new_token()}


def _featurized(run: Run) -> Featurized:
    return result_of(run, "train", Trained).featured or result_of(run, "featurize", Featurized)


def _so_far(run: Run, scorer: str) -> tuple[Leads, "Version", featurizing.Featured]:
    version = _version(run, scorer)
    # By featurize.
    run.looked_until.update(dict.fromkeys(run.project.sources_of_scorer(scorer), run.day))
    leads = leads_of(run, scorer).as_learned_by(version.metadata)
    return leads, version, featurizing.featured(run, leads, _featurized(run))


def _version(run: Run, scorer: str) -> "Version":
    from leadhive.lifecycle.registry import Registry

    version = Registry(run, scorer).load(result_of(run, "train", Trained).model_version)
    if changed := version.metadata.changed_since(run.project):
        raise LeadhiveError(f"The YAML of {', '.join(changed)} changed during this run. Clear it from featurize.")
    if run.project.scorers[scorer].overrides and not result_of(run, "featurize", Featurized).has_overrides:
        raise LeadhiveError("The YAML got its overrides during this run. Clear it from featurize.")
    return version
