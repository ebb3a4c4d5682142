"""Decides which model scores a day: the training calendar, contests and earlier decisions."""

import logging
from datetime import date, timedelta

from leadhive.config.days import days_between
from leadhive.errors import NotEnoughDataError
from leadhive.models.evaluation import auc
from leadhive.models.leads import Leads
from leadhive.models.registry import Decision, Registry
from leadhive.models.sampling import Sample
from leadhive.models.training import TrainingData, sample_of, train_version, training_data
from leadhive.models.versions import Origin, Version
from leadhive.warehouse.run import Run

log = logging.getLogger(__name__)


def training_day(start: date, every: int, day: date) -> date:
    return day - timedelta(days=(day - start).days % every)


def model_for_day(run: Run, leads: Leads, registry: Registry) -> str:
    """The name of the version, built first if this is the first run that needs it."""
    if run.params.get("retrain"):
        name = f"{registry.calendar_name(run.day)}-r{run.key}"
        if name not in registry.listed():
            _build(run, leads, registry, training_data(run, leads, run.day), name, "retrain")
    due = training_day(run.project.start_date, leads.scorer.retrain_every, run.day)
    if decided := _decided(registry, due, run.day):
        return decided
    days, listed = days_between(due, run.day), registry.listed()
    if built := next((name for name in map(registry.calendar_name, days) if name in listed), None):
        return built
    data = _first_day_with_data(run, leads, days)
    _build(run, leads, registry, data, registry.calendar_name(data.day), "calendar")
    return _decided(registry, due, run.day) or registry.calendar_name(data.day)


def _decided(registry: Registry, due: date, day: date) -> str | None:
    """A decision holds until the next training day, or until the training config changes."""
    holding = [each for each in registry.decisions() if due <= each.day <= day and each.config == registry.config]
    return holding[-1].model_version if holding else None


def _first_day_with_data(run: Run, leads: Leads, days: list[date]) -> TrainingData:
    for day in filter(leads.has_data, days[:-1]):
        try:
            return training_data(run, leads, day)
        except NotEnoughDataError as reason:
            log.info("%s Trying the next day.", reason)
    return training_data(run, leads, days[-1])


def _build(run: Run, leads: Leads, registry: Registry, data: TrainingData, name: str, origin: Origin) -> None:
    challenger = train_version(run, leads, data, name, origin)
    # In a backfill the winner would depend on the order in which the days happen to run.
    history = [] if run.is_backfill else registry.history(run.day)
    decision = None
    if history or origin == "retrain":
        decision = _contest(run, leads, registry, data, challenger, registry.load(history[-1]) if history else None)
        (log.info if decision.model_version == name else log.warning)("%s", decision.reason)
    registry.add(challenger, decision)


def _contest(
    run: Run, leads: Leads, registry: Registry, data: TrainingData, challenger: Version, champion: Version | None
) -> Decision:
    # After a change to the YAML, the model in use may have been chosen later than the challenger's training day.
    earlier = [each.day for each in registry.decisions() if each.day <= run.day]
    day = max(data.day, champion.metadata.day if champion else data.day, *earlier)

    def decision(winner: Version, reason: str, new: float | None = None, old: float | None = None) -> Decision:
        action, verb = ("promoted", "is used") if winner is challenger else ("rejected", "is not promoted")
        reason = f"The new model {challenger.name} {verb}: {reason}."
        names = (challenger.name, champion.name if champion else None)
        return Decision(day, action, winner.name, reason, registry.config, challenger.name, *names, new, old)

    if not champion:
        return decision(challenger, "it is the first")
    if changed := champion.changed_since(run.project):
        return decision(challenger, f"{champion.name} needs {', '.join(changed)}, which the YAML has changed")
    unseen = _unseen_by_both(run, leads, data, champion)
    new, old = (
        auc(each.fitted.probabilities(unseen.rows), unseen) if unseen else None for each in (challenger, champion)
    )
    if not unseen or new is None or old is None:
        # A team's own model was chosen by hand, so it stays until there is evidence against it.
        winner = champion if champion.metadata.origin == "import" else challenger
        return decision(winner, f"too few rows are new to both it and {champion.name} to compare them")
    winner = challenger if new >= old - leads.scorer.promotion_tolerance else champion
    figures = f"its AUC is {new:.4f} against {old:.4f} for {champion.name}, on {len(unseen.rows):,} rows new to both"
    return decision(winner, figures, new, old)


def _unseen_by_both(run: Run, leads: Leads, data: TrainingData, champion: Version) -> Sample | None:
    holdout = data.sample.holdout
    if champion.metadata.origin == "import":
        newer = labelled_after(run, leads, data.rows, champion.metadata.day)
        holdout = holdout.where(holdout.rows["id"].isin(newer.rows["id"] if newer else []).to_numpy())
    elif cut := champion.metadata.held_out_from:
        holdout = holdout.where((holdout.rows["starts_on"] >= cut[:10]).to_numpy())
    return holdout if len(holdout.rows) else None


def labelled_after(run: Run, leads: Leads, rows: str, day: date) -> Sample | None:
    """A sample of the rows that a model trained up to `day` cannot have seen, where the source's history tells."""
    if not leads.has_data(day):
        return None
    try:
        newer = run.warehouse.render("models/not_labelled_in.sql", rows=rows, earlier=leads.to_learn_from(day))
        return sample_of(run, leads, newer)
    except NotEnoughDataError:
        return None
