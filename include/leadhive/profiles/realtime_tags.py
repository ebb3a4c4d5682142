"""How user_profile reads what realtime_sync published."""

from datetime import date, timedelta

from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.realtime.pipeline import Pipeline
from leadhive.realtime.schema import DEFAULTS, RealtimeTables
from leadhive.tags.queries import TagQuery
from leadhive.warehouse.publishing import days_with_column, is_published, published_days
from leadhive.warehouse.run import Run
from leadhive.warehouse.tables import ensure

# Beyond the time in which late events still count: a few of the sync's hourly runs.
PATIENCE = timedelta(hours=4)


def awaited_sync(run: Run, can_wait: bool) -> str | None:
    return f"realtime_sync to publish {run.day}" if _is_due(run) else None


def longest_wait(project: Project) -> timedelta:
    return Pipeline(project).settings.late + PATIENCE


def tag_query(run: Run) -> tuple[TagQuery, set[str]]:
    """A column for every real-time tag, and the names of those that the day lacks, which are NULL."""
    tables, tags = RealtimeTables(run.project), run.project.live_tags
    if _is_due(run) and is_required(run.project):
        raise LeadhiveError(f"realtime_sync has not published {run.day}.")
    ensure(run.warehouse, tables.tags)
    is_synced = is_published(run, tables.tags.name)
    unsynced = {name for name in tags if not is_synced or run.day not in days_with_column(run, tables.tags.name, name)}
    query = run.warehouse.render("realtime/published.sql", table=tables.tags, day=run.day, unsynced=unsynced)
    defaults = {name: None if name in unsynced else DEFAULTS[tag.aggregate] for name, tag in tags.items()}
    return TagQuery(query, defaults, "the real-time events"), unsynced


def _is_due(run: Run) -> bool:
    """A day from before the first synced one will never come, so nothing waits for it."""
    table = RealtimeTables(run.project).tags.name
    return not is_published(run, table) and run.day > min(published_days(run, table), default=date.min)


def is_required(project: Project) -> bool:
    return any(tag.if_missing == "block" for tag in project.live_tags.values())
