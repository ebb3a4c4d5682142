"""The tags that need no model: the steps of the user_tags DAG, and their use as features."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from leadhive.aggregates.partials import Partials
from leadhive.config.base import suggest
from leadhive.config.lineage import Lineage
from leadhive.config.project import Project
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.sources.table import SourceTable
from leadhive.sources.volume import refuse_shortened, refuse_shrunken
from leadhive.tags.queries import TagQuery, assemble, sources_of, tag_queries
from leadhive.tags.repair import report_outdated
from leadhive.tags.rules import derive
from leadhive.tags.schema import TagTables
from leadhive.tags.user_table import publish_users
from leadhive.warehouse.publishing import is_published, read_published
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import describe
from leadhive.warehouse.writing import read


def check_params(project: Project, params: dict[str, Any]) -> None:
    base_tags = Lineage(project).base_tags
    for name in params["tags"] or ():
        if name not in base_tags:
            raise LeadhiveError(f"user_tags does not make a tag {name}. {suggest(name, base_tags)}")


def aggregate(run: Run) -> dict[str, list[str]] | None:
    """Reads each source's day into the daily partial aggregates, with any other day that is lacking or has changed."""
    (names, is_whole), commands = _to_compute(run), []
    for source in sources_of(run, names, with_population=is_whole):
        if logins := run.project.sources[source].through:
            refuse_shortened(run, SourceTable(run, logins))
        filled = Partials(run, source, names, is_whole).fill(reread_last_day=is_whole)
        commands.append(report_outdated(run, source, filled))
        counted = {day: sign.rows for changes in filled for day, sign in changes.signs.items()}
        refuse_shrunken(run, source, TagTables(run.project).base, counted=counted)
    return {"to_redo": [each for each in commands if each]} if any(commands) else None


def publish_tags(run: Run) -> dict[str, Any]:
    """Adds up the windows, joins attributes and imports, applies the rules, checks the ids and publishes."""
    table, (names, is_whole) = TagTables(run.project).base, _to_compute(run)
    queries = list(tag_queries(run, names, with_population=is_whole))
    if not is_whole:
        kept = [column for column in describe(run.warehouse, table).data_types if column not in ("user_id", *names)]
        queries.insert(0, TagQuery(read(run.warehouse, table, {"p_date": run.day}), dict.fromkeys(kept)))
    origin = f"the users of {', '.join(sources_of(run, names, with_population=True))} on {run.day}"
    return {
        "users": publish_users(run, table, queries, derive(run, assemble(run, queries), names), origin),
        "tags": names,
    }


def tags_as_of(run: Run, day: date, names: Sequence[str], *, is_fresh: bool = False) -> Query:
    """An earlier day is computed anew while its sources have it: it may be unpublished, or from an older YAML."""
    table = TagTables(run.project).base
    published = read_published(run, table, day)
    if published and day == run.day and not is_fresh:
        return published
    run, names = replace(run, day=day), Lineage(run.project).with_ancestors(names)
    for source in sources_of(run, names, with_population=True):
        may_be_empty = run.project.sources[source].holds == "events" and run.project.sources[source].allow_missing_days
        if not may_be_empty and not SourceTable(run, source).has_data(day):
            if published:
                return published
            raise NotEnoughDataError(f"{source} has no data for the tags of {day}.")
        report_outdated(run, source, Partials(run, source, names).fill(reread_last_day=False))
    derived = derive(run, assemble(run, list(tag_queries(run, names, with_population=True))), names)
    return read(run.warehouse, derived.table, {})


def _to_compute(run: Run) -> tuple[list[str], bool]:
    """The tags, and whether that is the whole day rather than some columns of a published one."""
    lineage, asked = Lineage(run.project), run.params.get("tags")
    if run.may_have_lost_params and is_published(run, TagTables(run.project).base):
        raise LeadhiveError(
            f"{run.day} is published and this backfill came without params, so the day stays as it is. "
            'Backfill again with "Override parameters on existing runs" ticked: only then does Airflow send them. '
            'To redo every tag, use the Days page or `leadhive backfill`, or send {"tags": null}.'
        )
    if not asked or not is_published(run, TagTables(run.project).base):
        return lineage.base_tags, True
    return [name for name in lineage.with_descendants(asked) if name in lineage.base_tags], False
