"""How user_profile reads what realtime_sync published."""

from datetime import timedelta

from leadhive.config.project import Project
from leadhive.errors import LeadhiveError
from leadhive.realtime.pipeline import Pipeline
from leadhive.realtime.tables import DEFAULTS, RealtimeTables
from leadhive.tags.parts import Part
from leadhive.warehouse.dag import Tasks
from leadhive.warehouse.marks import ensure_marks
from leadhive.warehouse.operator import WaitFor
from leadhive.warehouse.run import Run
from leadhive.warehouse.tables import ensure

# Beyond the time in which late events still count: a few of the sync's hourly runs.
PATIENCE = timedelta(hours=4)


def wait_for_sync(tasks: Tasks, project: Project) -> WaitFor:
    def lacking(run: Run, can_wait: bool) -> str | None:
        ensure_marks(run.warehouse)
        return f"realtime_sync to publish {run.day}" if _is_due(run) else None

    return tasks.wait("realtime_sync", lacking, Pipeline(project).settings.late + PATIENCE, _blocks(project))


def profile_part(run: Run) -> tuple[Part, set[str]]:
    """A column for every real-time tag, and the names of those that the day lacks, which are NULL."""
    tables, tags = RealtimeTables(run.project), run.project.live_tags
    if _is_due(run) and _blocks(run.project):
        raise LeadhiveError(f"realtime_sync has not published {run.day}.")
    ensure(run.warehouse, tables.tags)
    is_published = run.day in run.marks.days(tables.tags.name)
    unsynced = {name for name in tags if not is_published or run.day not in run.marks.days(tables.mark_of(name))}
    query = run.warehouse.render("realtime/published.sql", table=tables.tags, day=run.day, unsynced=unsynced)
    defaults = {name: None if name in unsynced else DEFAULTS[tag.aggregate] for name, tag in tags.items()}
    return Part(query, defaults, "the real-time events"), unsynced


def _is_due(run: Run) -> bool:
    """A day from before the first synced one will never come, so nothing waits for it."""
    days = run.marks.days(RealtimeTables(run.project).tags.name)
    return run.day not in days and (not days or run.day > min(days))


def _blocks(project: Project) -> bool:
    return any(tag.if_missing == "block" for tag in project.live_tags.values())
