"""The statistics of one source that are tags: which days they need, and what stops them."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta

from leadhive.aggregates.cache import Cache, caches_of, days_with_events
from leadhive.aggregates.changes import Changes
from leadhive.aggregates.measures import BY_VALUE, measures_of
from leadhive.aggregates.windows import Aggregate
from leadhive.config.days import ONE_DAY, as_ranges, days_between
from leadhive.config.tags import Statistic
from leadhive.errors import LeadhiveError
from leadhive.sources.table import SourceTable
from leadhive.sources.waiting import LONGEST_LOAD
from leadhive.warehouse.publishing import published_among
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query

Tags = Mapping[str, Statistic]


class Partials:
    def __init__(self, run: Run, source: str, names: Collection[str] | None = None, with_users: bool = True) -> None:
        """It is asked for the tags in `names`, by default all, and if it is the population then also for its users."""
        self._run, self._source = run, SourceTable(run, source)
        self._last = self._source.source.day_for(run.day)
        tags = {
            name: tag.on(run.day)
            for name, tag in run.project.tags.items()
            if isinstance(tag, Statistic) and tag.source == source
        }
        self._measures = {name: measures_of(name, tag, self._source) for name, tag in tags.items()}
        gives_users = with_users and source == run.project.population and self._source.source.holds == "events"
        # Each with the tags that it is asked for. Counts by value have far more rows, so the sums are kept apart.
        self.caches: dict[Cache, Tags] = {}
        self._with_users = None
        for by_value in (False, True):
            own = {name: tag for name, tag in tags.items() if (tag.aggregate in BY_VALUE) == by_value}
            cache = Cache(run, self._source, [measure for name in own for measure in self._measures[name]])
            self._with_users = self._with_users or (cache if gives_users else None)
            asked = {name: own[name] for name in (own if names is None else names) if name in own}
            if asked or cache is self._with_users:
                self.caches[cache] = asked

    def fill(self, *, reread_last_day: bool) -> list[Changes]:
        """Builds the days of the windows that the caches lack, and those that have changed. A missing day blocks."""
        return [self._fill(cache, reread_last_day) for cache in self.caches]

    def rebuild(self, first: date, last: date) -> None:
        """Days that are not cached are left to the runs that need them, which check that the source has them."""
        for cache in self.caches:
            if cache.builds.newest:
                days = {day for day in cache.builds.newest if first <= day <= last}
                changes = cache.look(days, days)
                days -= {day for day, sign in changes.signs.items() if sign.is_dropped}
                cache.build(as_ranges(days | changes.stale), changes)

    def queries(self) -> Iterator[tuple[Query, Tags]]:
        """Each with its tags, and a row for every user seen in their windows."""
        for cache, tags in self.caches.items():
            for asked in [{name: tags[name]} for name in tags] if cache.windows.is_by_value else [tags]:
                first, lag = self._start(cache, asked), self._source.source.lag_days
                yield cache.over(self._aggregates(cache, asked), first, self._run.day, lag), asked

    def drop_earlier_caches(self) -> None:
        """Refuses, as a run does, while they hold the only copy of days that a window needs."""
        for cache, tags in self.caches.items():
            at_hand = self._source.days(last=self._last) | set(cache.builds.newest)
            self._refuse_to_lose_days(cache, self._first_day(cache, tags), at_hand)
        for table in caches_of(self._run, self._source.name) - {cache.table.name for cache in self.caches}:
            self._run.warehouse.drop(table)

    def _fill(self, cache: Cache, reread_last_day: bool) -> Changes:
        source, tags = self._source.source, self.caches[cache]
        cached, first = set(cache.builds.newest), self._first_day(cache, tags)
        if first and cached.issuperset(days_between(first, self._last)[:-1]):
            present = self._source.days(self._last, self._last)
        else:
            present = self._source.days(last=self._last)
            self._refuse_to_lose_days(cache, first, present | cached)
            # Without history_from, history starts with the first day that there is.
            start = source.history_from or min(present | cached, default=self._last)
            first = max(start, first or start)
        wanted = set(days_between(first, self._last))
        self._source.refuse_missing(wanted - cached - present)
        self._refuse_unfinished((wanted - cached) & present)
        changes = cache.look(wanted)
        if first not in cached:
            # A partition can outlive its files.
            self._refuse_to_lose_days(cache, first, cached | {day for day, sign in changes.signs.items() if sign.rows})
        if emptied := {day for day in changes.stale & wanted if not changes.signs[day].rows}:
            self._source.refuse_missing(emptied - self._source.days(min(emptied), max(emptied)))
        to_build = (wanted - cached) | changes.stale | (present & {self._last} if reread_last_day else set())
        # Days before the source's first are not claimed, so that history loaded later is found.
        oldest = min(present | cached, default=date.max)
        cache.build([(start, end) for start, end in as_ranges(to_build) if end >= oldest], changes)
        aggregates = self._aggregates(cache, tags).values()
        cache.roll_up(cache.windows.whole_months(aggregates, first, self._run.day, source.lag_days), changes)
        return changes

    def _first_day(self, cache: Cache, tags: Tags) -> date | None:
        """None is all history, which a population of events needs too."""
        since, windows = self._source.source.history_from, [tag.window or 0 for tag in tags.values()]
        if cache is self._with_users or 0 in windows:
            return since
        return max(self._last - timedelta(days=max(windows) - 1), since or date.min)

    def _start(self, cache: Cache, tags: Tags | None = None) -> date:
        """The first day that these tags read, or else that of all history."""
        start = self._source.source.history_from or min(cache.builds.newest, default=self._last)
        return max(self._first_day(cache, tags) or start, start) if tags else start

    def _aggregates(self, cache: Cache, tags: Tags) -> dict[str, Aggregate]:
        ever = max((self._last - self._start(cache)).days + 1, 1)
        return {
            name: Aggregate(tag.aggregate, self._measures[name], tag.window or ever, tag.half_life or 1, places=tag.n)
            for name, tag in tags.items()
        }

    def _refuse_unfinished(self, days: set[date]) -> None:
        """Only recent days whose own run has not published: older signs may never have been written, or be gone."""
        run, source = self._run, self._source.source
        if source.complete_when:
            recent = days_between(max(run.day - LONGEST_LOAD, run.project.start_date), run.day)[:-1]
            runs = {day for day in recent if source.day_for(day) in days}
            unpublished = runs - published_among(run, run.warehouse.own("user_tags_base"), runs)
            self._source.refuse_unfinished(map(source.day_for, unpublished))

    def _refuse_to_lose_days(self, cache: Cache, first: date | None, at_hand: set[date]) -> None:
        """Once a source has dropped its old partitions, another cache holds all that is left of them."""
        first_needed, first_at_hand = first or date.min, min(at_hand, default=self._last)
        if first_needed >= first_at_hand:
            return
        for table in sorted(caches_of(self._run, self._source.name) - {cache.table.name}):
            if found := days_with_events(self._run, table, first_needed, first_at_hand - ONE_DAY):
                raise LeadhiveError(
                    f"The statistics of {self._source.name} have changed and must be aggregated anew, but "
                    f"{self._source.source.table} no longer has {found[0]} to {found[1]}, which its tags count. "
                    "Undo the change, and give new statistics a second source on that table. Or give those days up "
                    f"with sources.{self._source.name}.history_from: {first_at_hand}."
                )
