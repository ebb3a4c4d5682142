"""Repairs the days that a late or corrected source day has reached."""

from collections.abc import Iterable
from datetime import date, timedelta

from leadhive.aggregates.cache import caches_of
from leadhive.aggregates.changes import Changes
from leadhive.aggregates.partials import Partials
from leadhive.config.days import as_ranges, in_words
from leadhive.config.lineage import Lineage
from leadhive.config.tags import Statistic
from leadhive.tags.schema import TagTables
from leadhive.warehouse.publishing import published_days
from leadhive.warehouse.run import Run


def refresh_partials(run: Run, source: str, first: date, last: date) -> None:
    if caches_of(run, source):
        partials = Partials(run, source)
        # They would come back stale if the YAML were changed back. The cache of features goes too, and is made anew.
        partials.drop_earlier_caches()
        partials.rebuild(first, last)


def report_outdated(run: Run, source: str, filled: Iterable[Changes]) -> str | None:
    """Names the published days that the changed source days reach, and returns the command that redoes them."""
    changed = {day for changes in filled for day in changes.changed}
    reached = [days_reached(run, source, *each) for each in as_ranges(changed)]
    published = published_days(run, TagTables(run.project).base) - {run.day} if changed else set()
    if not (outdated := [day for day in published if any(first <= day <= last for first, last in reached)]):
        return None
    command = f"leadhive repair {source} {min(changed)}" + (f" --to {max(changed)}" if len(changed) > 1 else "")
    text = (
        f"{run.project.sources[source].table} has changed for {in_words(changed)}, and was aggregated again. "
        f"What was published for {in_words(outdated)} is out of date."
    )
    run.warn(f"{source} of {in_words(changed)}", text, f"Redo it with: {command}", is_lasting=True)
    return command


def days_reached(run: Run, name: str, first: date, last: date) -> tuple[date, date]:
    """The first and last run whose tags or scores read one of these source days."""
    project, source = run.project, run.project.sources[name]
    tags = [project.tags[tag] for tag in project.tags if name in Lineage(project).sources(tag)]
    windows = [tag.window for tag in tags if isinstance(tag, Statistic)]
    is_outcome = any(name in scorer.events_read for scorer in project.scorers.values())
    is_logins = any(each.through == name for each in project.sources.values())
    carries_on = source.holds == "changes" or (source.holds == "daily" and source.allow_missing_days)
    lag = timedelta(days=source.lag_days)
    if (
        None in windows
        or is_outcome
        or is_logins
        or carries_on
        or (source.holds == "events" and name == project.population)
    ):
        return first + lag, date.max
    # A later day's trend is measured against the repaired one.
    trends = [
        scorer.trend.days
        for key, scorer in project.scorers.items()
        if scorer.trend
        and (
            name in (project.source_of(key), *scorer.other_sources)
            or any(project.tags[tag] in tags for tag in Lineage(project).may_read(key))
        )
    ]
    reach = max(filter(None, windows), default=1) - 1 + max(trends, default=0)
    return first + lag, last + lag + timedelta(days=reach)
