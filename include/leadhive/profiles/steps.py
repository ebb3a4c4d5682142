"""The steps of the user_profile DAG."""

import json
from collections.abc import Iterable
from datetime import date
from typing import Any

from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.config.tags import Computed, Mined, Rule
from leadhive.errors import LeadhiveError
from leadhive.lifecycle.schema import ScorerTables
from leadhive.profiles import realtime_tags
from leadhive.tags.queries import TagQuery, assemble
from leadhive.tags.rules import derive
from leadhive.tags.schema import TagTables
from leadhive.tags.user_table import publish_users
from leadhive.warehouse.checks import warn_on_shift, warn_on_swing
from leadhive.warehouse.publishing import is_published, last_published, publish_rows
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query, Row
from leadhive.warehouse.tables import describe, ensure
from leadhive.warehouse.writing import read

MOST_COMMON = 20
# A rarer value, such as an e-mail address, could point to a person.
FEWEST_USERS = 10


def scorers_read(project: Project) -> dict[str, bool]:
    """The scorers that tags read, each with whether a tag blocks without it."""
    required: dict[str, bool] = {}
    for tag in project.tags.values():
        if isinstance(tag, Rule | Computed | Mined):
            for scorer in tag.scorers:
                required[scorer] = required.get(scorer, False) or tag.if_missing == "block"
    return dict(sorted(required.items()))


def has_open_leads(run: Run, scorer: str, day: date) -> bool:
    """Then the best leads are among those: the score of one that is won or lost predicts nothing."""
    table, label = ScorerTables(run.project, scorer).results.name, run.project.scorers[scorer].label
    return label.is_of_open_leads and bool(run.warehouse.rows("models/any_open.sql", table=table, day=day))


def best_lead(run: Run, scorer: str, day: date) -> Query:
    return run.warehouse.render(
        "tags/best_lead.sql",
        table=ScorerTables(run.project, scorer).results.name,
        day=day,
        scorer=scorer,
        score=run.project.scorers[scorer].label.score,
        only_open=has_open_leads(run, scorer, day),
        has_classes=bool(run.project.scorers[scorer].label.classes),
    )


def publish_profile(run: Run) -> dict[str, Any]:
    """Adds the tags that come from models and streams to the base tags, and publishes one row per user."""
    project, tables, lineage = run.project, TagTables(run.project), Lineage(run.project)
    names = [name for name in project.tags if name not in lineage.base_tags]
    stored = describe(run.warehouse, tables.base).data_types
    if stale := [name for name in lineage.base_tags if name not in stored]:
        raise LeadhiveError(f"user_tags has not made {', '.join(stale)} yet. Run it for {run.day} first.")
    kept = [column for column in stored if column != "user_id" and lineage.tag_of_column.get(column) not in names]
    queries, absent = [TagQuery(read(run.warehouse, tables.base, {"p_date": run.day}), dict.fromkeys(kept))], set()
    for scorer, is_required in scorers_read(project).items():
        if is_published(run, ScorerTables(project, scorer).results.name):
            queries.append(TagQuery(best_lead(run, scorer, run.day), {scorer: None}, f"the users of {scorer}'s leads"))
        elif is_required:
            raise LeadhiveError(f"{scorer} has not published {run.day}.")
        else:
            absent.add(scorer)
    if project.live_tags:
        live, unsynced = realtime_tags.tag_query(run)
        queries, absent = [*queries, live], absent | unsynced
    if missing := [name for name in names if (lineage.scorers(name) | lineage.live_tags(name)) & absent]:
        text = f"{', '.join(missing)} stay NULL on {run.day}, for want of {', '.join(sorted(absent))}."
        run.warn("empty tags", text, "Once that has published the day, rerun user_profile.", is_problem=True)
    derived = derive(run, assemble(run, queries), names, missing)
    return {
        "users": publish_users(run, tables.profile, queries, derived, f"the profiles of {run.day}", project.scorers)
    }


def count_values(run: Run) -> list[Row]:
    """Publishes each tag's definition, coverage and most common values, and warns of large swings."""
    tables = TagTables(run.project)
    layout = describe(run.warehouse, tables.profile)
    kinds = {name: layout.kinds[name] for name in run.project.tags if "<" not in layout.types[name]}
    rows = read(run.warehouse, tables.profile, {"p_date": run.day})
    values = (
        run.warehouse.rows("tags/value_counts.sql", rows=rows, kinds=kinds, most_common=MOST_COMMON) if kinds else []
    )
    users = run.result_of("publish_profile")["users"]
    covered = {row["tag"]: row["covered"] for row in values}
    catalog = [
        _entry(run.project, name)
        | {"type": layout.types[name], "users": users}
        | ({"covered": covered.get(name, 0), "coverage": covered.get(name, 0) / users} if name in kinds else {})
        for name in run.project.tags
    ]
    ensure(run.warehouse, tables.catalog, tables.values)
    _warn_on_swings(run, catalog, values, users)
    publish_rows(run, tables.values, open_values(run.project, values))
    publish_rows(run, tables.catalog, catalog)
    return [{key: entry.get(key) for key in ("tag", "kind", "type", "coverage")} for entry in catalog]


def open_values(project: Project, values: Iterable[Row]) -> list[Row]:
    """The rows of `tag_values` that may be stored or shown, the most common first. Earlier days may hold others."""
    kept = (row for row in values if row["tag"] in project.privacy.open_tags and row["users"] >= FEWEST_USERS)
    return sorted(kept, key=lambda row: (row["tag"], -row["users"], row["value"]))


def _entry(project: Project, name: str) -> Row:
    tag, lineage = project.tags[name], Lineage(project)
    made_from = {
        "tags": [ancestor for ancestor in lineage.with_ancestors([name]) if ancestor != name],
        "tables": sorted(project.sources[source].table for source in lineage.sources(name)),
        "scorers": sorted(lineage.scorers(name)),
        "topics": sorted({project.live_tags[live].topic for live in lineage.live_tags(name)}),
    }
    return {
        "tag": name,
        "kind": tag.kind,
        "description": tag.description,
        "owner": tag.owner or project.owner,
        "definition": tag.model_dump_json(exclude_defaults=True, exclude={"description", "owner"}, by_alias=True),
        "lineage": json.dumps(made_from),
    }


def _warn_on_swings(run: Run, catalog: list[Row], values: list[Row], users: int) -> None:
    tables = TagTables(run.project)
    day, earlier = last_published(run, tables.catalog)
    if not earlier:
        return
    users_before, coverage = earlier[0]["users"], {row["tag"]: row["coverage"] for row in earlier}
    warn_on_swing(run, "The number of users", users, users_before, day)
    for entry in catalog:
        if coverage.get(entry["tag"]) is not None:
            warn_on_shift(run, f"The coverage of {entry['tag']}", entry["coverage"], coverage[entry["tag"]], day)
    earlier_values = run.warehouse.fetch(read(run.warehouse, tables.values.name, {"p_date": day}))
    now, before = ({(row["tag"], row["value"]): row["users"] for row in rows} for rows in (values, earlier_values))
    for key in sorted({(row["tag"], row["value"]) for row in open_values(run.project, [*values, *earlier_values])}):
        if key[0] in coverage:
            share = now.get(key, 0) / users
            # A value that was not stored may have had a few users.
            earlier_share = before[key] / users_before if key in before else min(share, FEWEST_USERS / users_before)
            warn_on_shift(run, f"The share of users with {key[0]} = {key[1]}", share, earlier_share, day)
