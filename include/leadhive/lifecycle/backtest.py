"""Replays past days: what a model that knew only the past would have said, and which leads were then won."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from leadhive.config.days import days_between
from leadhive.config.expressions import columns_if_plain
from leadhive.config.scorers import BY_SHARES, DEFAULT_BOUNDS, GRADES, Feature
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.features.examples import EachDay, InEvents, leads_of
from leadhive.features.history import followed
from leadhive.features.leads import Leads
from leadhive.lifecycle.building import Fit, fit_model
from leadhive.lifecycle.registry import Registry
from leadhive.lifecycle.training_data import sample_of, training_data
from leadhive.saved.labels import grade_places, leaves_hardly_any
from leadhive.training.evaluation import bounds_for
from leadhive.training.replay import Replay, compared
from leadhive.training.sample import Sample
from leadhive.warehouse.run import Run
from leadhive.warehouse.writing import read

log = logging.getLogger(__name__)

MOST_DAYS = 120
_AGAINST = "leadhive_against"


def backtest(
    run: Run,
    scorer: str,
    first: date,
    last: date,
    every: int | None,
    against: str | None,
    tell: Callable[[str], object] = log.info,
) -> Replay:
    """Wins count up to the latest day that the source has, by the run's. Only the result is stored."""
    days = days_between(first, last)[:: every or run.project.scorers[scorer].retrain_every]
    if not 0 < len(days) <= MOST_DAYS:
        raise LeadhiveError(
            f"From {first} to {last} are {len(days):,} days to replay. A backtest takes 1 to {MOST_DAYS}."
        )
    later, parts, notes, learned = _as_last_known(run, scorer, against), [], [], ""
    for place, day in enumerate(days, 1):
        tell(f"Replaying {day}, {place} of {len(days)}")
        try:
            parts.append(_replayed(later, day, fit := _fitted(run, scorer, later, day)))
        except NotEnoughDataError as reason:
            notes.append(f"{day} is left out: {str(reason).rstrip('.')}.")
        else:
            learned = fit.data.learning.note
    if not parts:
        raise LeadhiveError(f"No day can be replayed. {notes[0]}")
    rows = pd.concat(parts, ignore_index=True)
    rows["grade"] = _grades(later, rows)
    found = compared(rows, _known_through(later), later.scorer.label.within, against)
    found.notes += [*notes, *([f"The last model: {learned}"] if learned else [])]
    Registry(run, scorer).replay("backtest").write(found)
    return found


def _as_last_known(run: Run, scorer: str, against: str | None) -> Leads:
    """With the team's own score among the features, so that it is read as it was on each day."""
    settings = run.project.scorers[scorer]
    if against:
        leads_of(run, scorer).table.kind_of(against.lower(), "against")
        settings = settings.model_copy(update={"features": settings.features | {_AGAINST: Feature(of=against.lower())}})
        run = replace(run, project=run.project.model_copy(update={"scorers": run.project.scorers | {scorer: settings}}))
    leads = leads_of(run, scorer, with_fresh_tags=True)
    if leads.kind.classes or leads.kind.score != "probability" or not (leads.age_feature or settings.label.is_each_day):
        raise LeadhiveError(
            f"{scorer} cannot be replayed. That takes a label of won and lost whose outcomes have dates: from the "
            "source's history, the label's `closed`, or events."
        )
    outcome = {settings.label.of, settings.label.closed}.intersection(columns_if_plain(settings.score_where))
    if outcome and leads.table.source.holds == "static":
        raise LeadhiveError(
            f"{scorer} cannot be replayed: `score_where` reads {outcome.pop()} as it is today, which hides wins."
        )
    if leads.table.source.holds in ("daily", "current"):
        run = replace(run, day=max((day for day in leads.table.run_days() if day <= run.day), default=run.day))
    return leads_of(run, scorer, with_fresh_tags=True)


def _known_through(later: Leads) -> date:
    return later.known_through(later.run.day) if isinstance(later, InEvents) else later.run.day


def _fitted(run: Run, scorer: str, later: Leads, day: date) -> Fit:
    leads = leads_of(replace(run, day=day), scorer, with_fresh_tags=True)
    if day >= _known_through(later) or not leads.has_data(day):
        raise NotEnoughDataError("nothing is known of the days after it" if leads.has_data(day) else "it has no data")
    return fit_model(leads.run, training_data(leads.with_derived(leads.others.candidates(day)), day))


def _replayed(later: Leads, day: date, fit: Fit) -> pd.DataFrame:
    derived = {name: each for name, each in fit.data.leads.derived.items() if name in fit.fitted.recipe.features}
    leads = later.with_derived(derived, zero_is_open=fit.data.learning.zero_is_open)
    sample, age = _open_on(leads, day), leads.age_feature or leads.age
    rows, columns = sample.rows, dict[str, object](day=str(day), won=sample.targets, weight=sample.weights)
    if _AGAINST in rows:
        # Of grades in letters, the first is the best.
        is_number = leads.types[_AGAINST] == "number"
        numbers = rows[_AGAINST] if is_number else pd.to_numeric(rows[_AGAINST].astype(object), errors="coerce")
        columns["against"] = numbers if numbers.notna().any() else -rows[_AGAINST].astype(object).rank(method="dense")
    return rows[["id"]].assign(score=fit.fitted.scores(rows), age=rows[age] if age else np.nan, **columns)


def _open_on(leads: Leads, day: date) -> Sample:
    """With a label of 1 for those that were won afterwards."""
    warehouse, label, through = leads.run.warehouse, leads.scorer.label, _known_through(leads)
    filters = {day: leads.scorer.score_where}
    if isinstance(leads, EachDay):
        if day > leads.last_start(leads.run.day):
            raise NotEnoughDataError("its horizon is not over")
        rows = leads.with_outcomes([leads.as_of(day, filters[day])], leads.run.day)
    else:
        if not label.event:
            horizon = day + timedelta(days=label.within or (through - day).days)
            filters[
                next(each for each in reversed(days_between(day, min(horizon, through))) if leads.has_data(each))
            ] = None
        rows = followed(leads, filters, through, None).rows
    first = warehouse.render("models/of_day.sql", rows=rows, day=day)
    return sample_of(leads, read(warehouse, warehouse.scratch(first), {}))


def _grades(leads: Leads, rows: pd.DataFrame) -> np.ndarray:
    """The model's own, by each day's bounds."""
    grades, weights = leads.scorer.grades, rows["weight"]
    if leads.scorer.may_grade_by_shares and leaves_hardly_any(
        weights[rows["score"] >= DEFAULT_BOUNDS.B].sum(), weights.sum()
    ):
        grades = BY_SHARES
    days = [(part["score"].to_numpy(), part["weight"].to_numpy()) for _, part in rows.groupby("day")]
    places = [grade_places(scores, bounds_for(scores, weights, grades)) for scores, weights in days]
    return np.take(GRADES, np.concatenate(places))
