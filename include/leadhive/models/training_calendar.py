"""Decides which model scores a day: the training calendar and earlier decisions."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from leadhive.config.days import ONE_DAY, days_between
from leadhive.errors import NotEnoughDataError
from leadhive.models.leads import Leads
from leadhive.models.missing_values import refuse_missing_features
from leadhive.models.promotion import contest, refuse_fall
from leadhive.models.registry import LostModelError, Registry
from leadhive.models.schema import ScorerTables
from leadhive.models.training import TrainingData, train_version, training_data
from leadhive.models.versions import Origin, Version
from leadhive.warehouse.acceptance import ImplausibleError, stop_unless_accepted
from leadhive.warehouse.run import Run
from leadhive.warehouse.volume import DEFAULT_SHARE, refuse_shrunken

log = logging.getLogger(__name__)


def training_day(start: date, every: int, day: date) -> date:
    return day - timedelta(days=(day - start).days % every)


def model_for_day(run: Run, leads: Leads, registry: Registry) -> str:
    """The name of the version, built first if this is the first run that needs it."""
    if run.params.get("retrain"):
        name = f"{registry.calendar_name(run.day)}-r{run.key}"
        if name not in registry.listed():
            _build(run, registry, _fit_to_learn_from(run, leads, registry, run.day), name, "retrain")
    try:
        return _by_calendar(run, leads, registry)
    except NotEnoughDataError as reason:
        if not (earlier := _earlier_model(run, leads, registry)):
            raise
        log.warning("No new model can be trained, so %s scores %s. %s", earlier, run.day, reason)
        return earlier


def _by_calendar(run: Run, leads: Leads, registry: Registry) -> str:
    due = training_day(run.project.start_date, leads.scorer.retrain_every, run.day)
    if decided := _decided(registry, due, run.day):
        return decided
    days, listed = days_between(due, run.day), registry.listed()
    if built := next((name for name in map(registry.calendar_name, days) if name in listed), None):
        return built
    data = _first_day_with_data(run, leads, registry, days)
    _build(run, registry, data, registry.calendar_name(data.day), "calendar")
    return _decided(registry, due, run.day) or registry.calendar_name(data.day)


def _earlier_model(run: Run, leads: Leads, registry: Registry) -> str | None:
    before = training_day(run.project.start_date, leads.scorer.retrain_every, run.day) - ONE_DAY
    # In a backfill, the run that would build the model before this one may not have got that far.
    if run.is_backfill and before >= run.project.start_date:
        with suppress(NotEnoughDataError):
            return _by_calendar(replace(run, day=before), leads, registry)
    current = _in_use(run, registry)
    return current.name if current and not current.metadata.changed_since(run.project, leads.types) else None


def _decided(registry: Registry, due: date, day: date) -> str | None:
    """A decision holds until the next training day, or until the training config changes."""
    holding = [each for each in registry.decisions() if due <= each.day <= day and each.config == registry.config]
    return holding[-1].model_version if holding else None


def _in_use(run: Run, registry: Registry) -> Version | None:
    try:
        return registry.load(history[-1]) if (history := registry.history(run.day)) else None
    except LostModelError:
        log.warning("The files of %s are lost, so nothing is compared with it.", history[-1])
        return None


def _first_day_with_data(run: Run, leads: Leads, registry: Registry, days: list[date]) -> TrainingData:
    reason = NotEnoughDataError(f"There is no data to train on from {days[0]} to {days[-1]}.")
    for day in filter(leads.has_data, days):
        try:
            return _fit_to_learn_from(run, leads, registry, day)
        except (NotEnoughDataError, ImplausibleError) as error:
            log.info("%s is no training day. %s", day, error)
            reason = NotEnoughDataError(str(error))
    raise reason


def _fit_to_learn_from(run: Run, leads: Leads, registry: Registry, day: date) -> TrainingData:
    """An earlier day may be one that its own run stopped on, so it gets the same checks."""
    offered = leads.others.candidates(day)
    leads = leads.with_derived(offered, registry.derived_in_use(day), registry.derived_in_use(run.day))
    if day != run.day:
        # What was accepted for this run's day says nothing of that one.
        run = replace(run, params={**run.params, "accept": []})
        leads.table.refuse_unfinished([leads.table.source.day_for(day)])
        refuse_shrunken(run, leads.table.name, ScorerTables(run.project, leads.name).results.name, day)
    data, run = replace(training_data(run, leads, day), unoffered=leads.derived.keys() - offered), replace(run, day=day)
    if not (current := _in_use(run, registry)):
        return data
    rows, model = data.sample.rows, current.metadata
    refuse_missing_features(run, leads, model, rows[list(leads.types)].count().to_dict(), len(rows))
    before, share = model.sample_size, leads.table.source.stop_below
    if registry.config in model.name.split("-") and len(rows) < before * (DEFAULT_SHARE if share is None else share):
        problem = f"{day} has {len(rows):,} leads with a label to learn from, and {model.name} had {before:,}."
        stop_unless_accepted(run, "fewer_rows", problem, f"labels_of_{leads.name}")
    return data


def _build(run: Run, registry: Registry, data: TrainingData, name: str, origin: Origin) -> None:
    leads = data.leads
    challenger, champion, decision = train_version(run, data, name, origin), _in_use(run, registry), None
    if champion:
        refuse_fall(run, leads, registry, challenger.metadata, champion.metadata)
    # In a backfill the winner would depend on the order in which the days happen to run.
    if not run.is_backfill and (registry.history(run.day) or origin == "retrain"):
        decision = contest(run, leads, registry, data, challenger, champion)
        (log.info if decision.model_version == name else log.warning)("%s", decision.reason)
    registry.add(challenger, leads, decision)
