"""Compares two models, or the YAML as it now stands with a published day. It writes only scratch tables."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from leadhive.compiler.reasons import as_json
from leadhive.config.days import days_between
from leadhive.config.scorers import BY_SHARES
from leadhive.config.tags import Tag
from leadhive.errors import LeadhiveError, NotEnoughDataError, TransientError
from leadhive.features.examples import leads_of
from leadhive.features.leads import Leads
from leadhive.lifecycle.building import train_version
from leadhive.lifecycle.calendar import training_day
from leadhive.lifecycle.promotion import unseen_by
from leadhive.lifecycle.registry import Registry
from leadhive.lifecycle.sampling import fetch_frame
from leadhive.lifecycle.schema import ScorerTables
from leadhive.lifecycle.training_data import training_data
from leadhive.saved import wording
from leadhive.saved.folder import as_declared
from leadhive.saved.versions import Version
from leadhive.scoring import prediction
from leadhive.scoring.featurizing import Featured
from leadhive.scoring.grading import are_crowded_out, classified, graded, lower_bounds
from leadhive.training.evaluation import evaluate
from leadhive.warehouse.checks import refuse_bad_ids
from leadhive.warehouse.publishing import published_days, read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.writing import read

PREVIEW = "preview"
EXAMPLES_PER_MOVE = 2
MOST_EXAMPLES = 12
FIGURES = ("auc", "auc_newest_first", "log_loss", "brier", "mae", "rmse", "top_tenth_share")

Comparison = dict[str, Any]


def preview(run: Run, scorer: str) -> Comparison:
    """Without a day in the params, it takes the latest published one."""
    table = ScorerTables(run.project, scorer).results.name
    if not run.params.get("day"):
        run = replace(run, day=max((day for day in published_days(run, table) if day <= run.day), default=run.day))
    leads, before = _aside(run, scorer), None
    registry = Registry(run, scorer, leads)
    if published := read_published(run, table, run.day):
        (used,) = run.warehouse.rows("models/model_of_day.sql", table=table, day=run.day)
        before = registry.load(used["model_version"])
    after = before if before and registry.is_of_this_config(before.name) else _trained_aside(leads)
    found = _compared(leads, before, after, published)
    # It goes to a task's log and XCom.
    return found | ({"moves": [], "examples": []} if scorer in run.project.privacy.names else {})


def compare(run: Run, scorer: str, first: str, second: str) -> Comparison:
    """On the run's day, with the YAML's present label and grades."""
    before, after = map(Registry(run, scorer).require, (first, second))
    if (newest := max(before.metadata.day, after.metadata.day)) > run.day:
        raise LeadhiveError(f"One of them has seen data up to {newest}, so they cannot be compared on {run.day}.")
    return _compared(_aside(run, scorer), before, after, None)


def _aside(run: Run, scorer: str, **changes: Any) -> Leads:
    """With no trend or reasons, which cost time, and with tags as the given YAML defines them."""
    settings = run.project.scorers[scorer].model_copy(update={"trend": None, "reasons": (), **changes})
    project = run.project.model_copy(update={"scorers": run.project.scorers | {scorer: settings}})
    return leads_of(replace(run, project=project), scorer, with_fresh_tags=True)


def _as_trained(leads: Leads, version: Version) -> Leads:
    """The same leads, with the features as the YAML defined them for this model."""
    metadata, run = version.metadata, leads.run
    if not (changed := set(metadata.changed_since(run.project, leads.types)) - {"label"}):
        return leads.as_learned_by(metadata)
    if templates := sorted(name for name in changed if name.endswith(".sql")):
        raise LeadhiveError(f"{version.name} was trained with another {templates[0]}, so it cannot score these leads.")
    declared = [
        metadata.derived[name].family if name in metadata.derived else name
        for name in metadata.recipe.features
        if name not in metadata.learning.added
    ]
    stored = {name: tag for feature in declared for name, tag in metadata.definitions[feature].get("tags", {}).items()}
    # Definitions were stored by their names in Python.
    typed = {
        name: {"else" if key == "otherwise" else key: value for key, value in tag.items()}
        for name, tag in stored.items()
    }
    typed = {name: tag | {"private": name not in run.project.privacy.open_tags} for name, tag in typed.items()}
    tags = run.project.tags | TypeAdapter(dict[str, Tag]).validate_python(typed)
    run = replace(run, project=run.project.model_copy(update={"tags": tags}))
    return _aside(run, leads.name, features={name: as_declared(metadata, name) for name in declared}).as_learned_by(
        metadata
    )


def _trained_aside(leads: Leads) -> Version:
    """On the day that a run would train on."""
    run = leads.run
    due = training_day(run.project.start_date, leads.scorer.retrain_every, run.day)
    reason = f"There is no data for {run.day}."
    for day in filter(leads.has_data, days_between(due, run.day)):
        try:
            data = training_data(leads.with_derived(leads.others.candidates(day)), day)
            return train_version(run, data, PREVIEW, "calendar")
        except NotEnoughDataError as error:
            reason = str(error)
    raise LeadhiveError(reason)


def _compared(leads: Leads, before: Version | None, after: Version, published: Query | None) -> Comparison:
    warehouse, new = leads.run.warehouse, _as_trained(leads, after)
    found = {"day": str(leads.run.day), "before": before and before.name, "after": after.name}
    found |= _quality(leads, [*filter(None, [before]), after])
    # All features first, since scoring switches off the planner that a subquery in them may need.
    rows, old = _featured(new), before and not published and _as_trained(leads, before)
    earlier = _graded(old, before, _featured(old)) if old and before else published
    variables = {
        "before": earlier,
        "after": _graded(new, after, rows),
        "grade": "class" if leads.scorer.label.classes else "grade",
        "score": leads.scorer.label.score,
    }
    moved = read(warehouse, warehouse.scratch(warehouse.render("models/moved.sql", **variables)), {})
    moves = sorted(
        warehouse.rows("models/moves.sql", moved=moved), key=lambda row: (row["before"] or "~", row["after"] or "~")
    )
    return found | {"moves": moves, "examples": _examples(new, after, moved, rows)}


def _quality(leads: Leads, versions: list[Version]) -> Comparison:
    run = leads.run
    try:
        owners = [_as_trained(leads, each) for each in versions]
        data = {owner: training_data(owner, run.day) for owner in dict.fromkeys(owners)}
        holdouts = [unseen_by(data[owner], [each.metadata for each in versions]) for owner in owners]
    except TransientError:
        raise
    except LeadhiveError as error:
        return {"held_out": 0, "quality": {}, "why_unmeasured": error.for_page}
    figures = [
        evaluate(each.fitted, holdout, leads.scorer.grades, data[owner].age)
        for each, holdout, owner in zip(versions, holdouts, owners, strict=True)
    ]
    quality = {name: [None] * (2 - len(figures)) + [getattr(each, name) for each in figures] for name in FIGURES}
    return {
        "held_out": len(holdouts[0].rows),
        "quality": {name: pair for name, pair in quality.items() if pair[1] is not None},
        "why_unmeasured": None if len(holdouts[0].rows) else "No labelled lead is new to both models.",
    }


def _featured(leads: Leads) -> Featured:
    run = leads.run
    rows = leads.for_rereading(leads.with_labels(run.day, leads.scorer.score_where))
    if not (count := refuse_bad_ids(run.warehouse, rows, "id", f"{leads.table.source.table} on {run.day}")):
        raise LeadhiveError(f"{leads.table.source.table} has no leads to score on {run.day}.")
    return Featured(leads.fingerprinted(rows), count, rows)


def _graded(leads: Leads, version: Version, featured: Featured) -> Query:
    run, tables = leads.run, []
    prediction.predict(run, leads, version, featured.rows, lambda query: tables.append(run.warehouse.scratch(query)))
    predicted = read(run.warehouse, tables[-1], {})
    if leads.scorer.label.classes:
        return classified(run, leads, version, predicted, featured.row_count)
    counts = prediction.counts_of(leads, version.metadata, predicted)
    grades = BY_SHARES if are_crowded_out(leads, counts) else Registry(run, leads.name).grades(run.day)
    with ExitStack() as stack:
        rows = graded(leads, version, featured, predicted, lower_bounds(leads, grades, predicted, counts), stack)
        return read(run.warehouse, run.warehouse.scratch(rows), {})


def _examples(leads: Leads, version: Version, moved: Query, featured: Featured) -> list[dict[str, Any]]:
    """The leads that moved furthest, with the second model's reasons."""
    warehouse, types = leads.run.warehouse, version.metadata.types
    query = warehouse.render(
        "models/examples.sql", moved=moved, featured=featured.rows, features=types, each=EXAMPLES_PER_MOVE
    )
    rows = fetch_frame(warehouse, query, types).sort_values(
        ["leadhive_place", "leadhive_change", "id"], ascending=[True, False, True]
    )[:MOST_EXAMPLES]
    reasons = [None] * len(rows) if leads.scorer.label.classes else as_json(*version.fitted.explain(rows))
    yes_or_no, keys = wording.yes_or_no_features(version.metadata), ("before", "after", "score_before", "score_after")
    return [
        {
            "id": row["id"],
            **{key: row[f"leadhive_{key}"] for key in keys},
            "reasons": wording.sentence(text, yes_or_no, leads.private),
        }
        for row, text in zip(rows.to_dict("records"), reasons, strict=True)
    ]
