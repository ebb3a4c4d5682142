"""Builds a model version from one day's data."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from leadhive.errors import NotEnoughDataError
from leadhive.lifecycle import on_spark
from leadhive.lifecycle.leaks import LEAK, look_for_leaks, refuse_undeclared_accounts
from leadhive.lifecycle.schema import ScorerTables
from leadhive.lifecycle.training_data import TrainingData, refuse_few_units, whole_accounts
from leadhive.saved.bins import Bins, fit_bins
from leadhive.saved.definitions import definitions, shaping_templates
from leadhive.saved.figures import Accounts
from leadhive.saved.fitted import Fitted
from leadhive.saved.profiling import Profile, profile, why_useless
from leadhive.saved.versions import SCORE, Metadata, Origin, Version
from leadhive.training import accounts, algorithms, open_leads, screening
from leadhive.training.evaluation import bounds_for, evaluate, importance
from leadhive.training.sample import DAYS_AGO, IS_MEASURED, Sample, together
from leadhive.warehouse.run import Run

log = logging.getLogger(__name__)

DRIFT_BINS = 10
CORRELATED_FEATURES = 20
# More rows would not change what drift is measured against.
DESCRIBED_ROWS = 100_000


class Fit(NamedTuple):
    # With the chances of unfinished examples, and the clocks that the model reads.
    data: TrainingData
    fitted: Fitted
    trial: algorithms.Trial | None
    # The fields of Metadata that the fitting has found.
    found: dict[str, object]


def train_version(run: Run, data: TrainingData, name: str, origin: Origin) -> Version:
    data, fitted, trial, found = fit_model(run, data)
    metadata = describe_model(run, data, fitted, name, origin, trial)
    found["correlation"] = _correlation(data.sample.train, metadata, with_label=not data.leads.kind.classes)
    if data.learning.note:
        log.info("%s", data.learning.note)
    return Version(metadata.model_copy(update=found), fitted.file)


def fit_model(run: Run, data: TrainingData) -> Fit:
    leads, scorer, question = data.leads, data.leads.scorer, data.question
    refuse_few_units(data)
    refuse_undeclared_accounts(run, data)
    types, profiles, dropped = _usable(data)
    clocks = list(dict.fromkeys([*data.learning.clocks, *(open_leads.clocks(data.sample, types) if question else ())]))
    restraints = open_leads.RESTRAINTS if question else algorithms.Restraints()
    if leads.derived:
        own = screening.settings_for(data.sample.train, leads.derived)
        restraints = algorithms.Restraints(own.directions, {**restraints.params, **own.params})
        dropped |= dict.fromkeys(
            screening.unhelpful(data.sample.train, types, leads.derived, restraints), "it does not help"
        )
        types = {feature: type_ for feature, type_ in types.items() if feature not in dropped}
    areas, leaks = look_for_leaks(data, types, clocks)
    found: dict[str, object] = {"profiles": profiles, "single_feature_auc": areas, "likely_leaks": leaks}
    if leaks and scorer.on_leak == "leave_out":
        some, holdout = data.sample.train.thinned(DESCRIBED_ROWS), data.sample.holdout
        leaky = algorithms.train(some, types, "xgboost", {}, restraints)
        found["auc_with_leaks"] = evaluate(leaky, holdout, scorer.grades).auc
        dropped |= dict.fromkeys(leaks, LEAK)
        types = {feature: type_ for feature, type_ in types.items() if feature not in leaks}
    sample = open_leads.with_chances(data.sample, types, question) if question else data.sample
    if scorer.train_on == "spark":
        awaited = open_leads.awaited_days(sample, question) if question else None
        (fitted, row_count), trial = on_spark.train(run, leads, data.rows, sample, types, restraints, awaited), None
        found |= {"train_rows": row_count, "sampled_rows": len(sample.rows)}
    else:
        fitted, trial = algorithms.train_and_try(sample.train, types, scorer.algorithm, scorer.params, restraints)
    learning = data.learning.model_copy(update={"clocks": [each for each in clocks if each in types]})
    return Fit(replace(data, sample=sample, learning=learning), fitted, trial, found | {"dropped": dropped})


def _usable(data: TrainingData) -> tuple[dict[str, str], dict[str, Profile], dict[str, str]]:
    """The types of the features that tell leads apart, every feature's profile, and why the others are dropped."""
    leads, rows = data.leads, data.sample.rows
    offered = {feature: type_ for feature, type_ in leads.types.items() if feature not in data.unoffered}
    profiles = {feature: profile(rows[feature], data.sample.weights, type_) for feature, type_ in offered.items()}
    reasons = {feature: why_useless(found, len(rows)) for feature, found in profiles.items()}
    dropped = {
        feature: "it tells no leads apart" if feature in leads.private else reason
        for feature, reason in reasons.items()
        if reason
    }
    for feature, reason in dropped.items():
        if feature not in leads.derived:
            text = f"The feature {feature} is left out: {reason}."
            leads.run.warn(f"feature {feature}", text, "Check its column, or remove it from the YAML.")
    if offered.keys() == dropped.keys():
        raise NotEnoughDataError(f"No feature tells the leads of {data.day} apart.")
    return {feature: type_ for feature, type_ in offered.items() if feature not in dropped}, profiles, dropped


def describe_model(
    run: Run, data: TrainingData, fitted: Fitted, name: str, origin: Origin, trial: algorithms.Trial | None = None
) -> Metadata:
    leads, sample, features = data.leads, data.sample, fitted.recipe.features
    # Later days are compared with the leads that were open on the last.
    latest = (
        sample.where((sample.rows[DAYS_AGO] == sample.rows[DAYS_AGO].min()).to_numpy()) if data.question else sample
    )
    some = latest.thinned(DESCRIBED_ROWS)
    columns = {feature: some.rows[feature] for feature in features}
    columns[SCORE] = pd.Series(fitted.scores(some.rows))
    # Of a text, only how often there is one.
    bins = {feature: DRIFT_BINS * (leads.types.get(feature) != "text") for feature in columns}
    baseline = {feature: fit_bins(column, some.weights, bins[feature]) for feature, column in columns.items()}
    # Many leads share a score, so an edge is moved off it: another machine's may differ in the seventh decimal.
    baseline[SCORE] = Bins(edges=[edge + 2e-5 * max(abs(edge), 1) for edge in baseline[SCORE].edges]).counted(
        columns[SCORE], some.weights
    )
    unseen, predicted = _unseen(sample, fitted, trial)
    added = {
        each: feature.model_dump(exclude_defaults=True) for each, feature in leads.added.items() if each in features
    }
    metadata = Metadata(
        name=name,
        scorer=leads.name,
        day=data.day,
        origin=origin,
        definitions=definitions(run.project, leads.name, leads.tags_by_feature),
        templates=shaping_templates(run.project, leads.name),
        derived={name: each for name, each in leads.derived.items() if name in features},
        tags_read=leads.tags_by_feature,
        types={feature: leads.types[feature] for feature in features},
        recipe=fitted.recipe,
        learning=data.learning.model_copy(update={"added": added}),
        held_out_from=sample.held_out_from,
        held_out_by=leads.held_out_by,
        unit_column=leads.unit_column,
        train_rows=len(sample.train.rows),
        holdout_rows=len(unseen.rows),
        sampled_rows=len(sample.rows),
        evaluation=evaluate(fitted, unseen, leads.scorer.grades, data.age, predicted),
        importance=importance(fitted, sample),
        baseline=baseline,
        profiles={name: profile(some.rows[name], some.weights, leads.types[name]) for name in features},
    )
    if ScorerTables(run.project, leads.name).has_accounts:
        metadata.accounts = _of_accounts(data, fitted, trial)
    if not metadata.evaluation.bounds and not leads.kind.classes:
        metadata.evaluation.bounds = bounds_for(columns[SCORE].to_numpy(), some.weights, leads.scorer.grades)
    log.info("The model %s (%s) has a held-out AUC of %s.", name, fitted.recipe.algorithm, metadata.evaluation.auc)
    return metadata


def _unseen(sample: Sample, fitted: Fitted, trial: algorithms.Trial | None) -> tuple[Sample, np.ndarray | None]:
    """The later days of a fifth of the leads have few wins. So the others count too, each by a fit that lacked it."""
    if not (trial and sample.are_open_leads):
        return sample.holdout, None
    others, chances = _cross_validated(fitted, trial)
    own = fitted.predictions(sample.holdout.rows) if len(sample.holdout.rows) else np.zeros(0)
    return together([sample.holdout, others]), np.r_[own, chances]


def _of_accounts(data: TrainingData, fitted: Fitted, trial: algorithms.Trial | None) -> Accounts:
    """Fitted to some accounts and measured on others. The model has seen neither."""

    def scored(sample: Sample) -> tuple[Sample, np.ndarray]:
        return sample, fitted.predictions(sample.rows) if len(sample.rows) else np.zeros(0)

    if trial and data.sample.weights.max() == 1:
        return accounts.calibrated(_cross_validated(fitted, trial), scored(data.sample.holdout))
    halves = (whole := whole_accounts(data)).folds(2)
    return accounts.calibrated(scored(whole.where(halves == 0)), scored(whole.where(halves == 1)))


def _cross_validated(fitted: Fitted, trial: algorithms.Trial) -> tuple[Sample, np.ndarray]:
    chances = fitted.recipe.calibration.scores(trial.margins)
    is_measured = trial.sample.rows[IS_MEASURED].to_numpy() if trial.sample.are_open_leads else slice(None)
    return trial.sample.measured, chances[is_measured]


def _correlation(train: Sample, metadata: Metadata, *, with_label: bool) -> dict[str, dict[str, float | None]]:
    """Between the label and the most important numbers."""
    numbers = [name for name in metadata.importance if metadata.types.get(name) == "number"][:CORRELATED_FEATURES]
    matrix = train.rows.assign(label=train.targets)[["label"] * with_label + numbers].astype(float).corr().round(4)
    return {str(x): {str(y): None if pd.isna(r) else r for y, r in row.items()} for x, row in matrix.items()}
