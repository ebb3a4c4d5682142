"""A source's partial aggregates for each user and day, from which any window is added up."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property

from leadhive.aggregates.builds import Builds, Month, builds_of
from leadhive.aggregates.changes import CHECKED_DAYS, Changes
from leadhive.aggregates.measures import Measure
from leadhive.aggregates.windows import Aggregate, Anchors, Windows
from leadhive.config.days import EPOCH, as_ranges, day_number, days_between
from leadhive.sources.table import SourceTable
from leadhive.templating.types import Column
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query
from leadhive.warehouse.tables import Table, ensure, own_tables
from leadhive.warehouse.writing import overwrite

log = logging.getLogger(__name__)

PARTIAL_PREFIX = "leadhive_partial_"
# A month with fewer events, in fewer builds, is read as quickly day by day.
EVENTS_TO_ROLL, BUILDS_TO_ROLL = 100_000, 8


def caches_of(run: Run, source: str) -> set[str]:
    """One for each set of measures that the source has had, until housekeeping removes the earlier ones."""
    prefix = run.warehouse.own(f"{PARTIAL_PREFIX}{source}")
    return {table for table in own_tables(run.warehouse) if table.rpartition("_")[0] == prefix}


def days_with_events(run: Run, cache: str, first: date, last: date) -> list[date]:
    """The first and the last, or nothing."""
    if not any(first <= day <= last for day in builds_of(run.warehouse, cache).newest):
        return []
    days = {"first": day_number(first), "last": day_number(last)}
    found = run.warehouse.row("aggregates/cached_days.sql", table=cache, **days)
    return [EPOCH + timedelta(days=number) for number in found.values() if number is not None]


class Cache:
    def __init__(
        self, run: Run, source: SourceTable, measures: Iterable[Measure], *, is_for_features: bool = False
    ) -> None:
        """That of tags outlives the days which the source drops. That of features follows the source."""
        self._run, self._source, self._is_for_features = run, source, is_for_features
        self._user = run.project.user_column(source.name)
        self.windows = Windows(source, str(self._user), measures, "leadhive_key" if is_for_features else "user_id")

    @cached_property
    def table(self) -> Table:
        # With {{ ds }} in its SQL, each day has a definition and so a cache of its own.
        source, measures = self._source.source.on(self._run.day), self.windows.columns
        definition = [source.table, self._user, source.day, source.day_format, source.where, list(measures)]
        definition += [source.order_by] * any(each.is_ordered for each in measures)
        definition += [source.id, source.user, f"times: {self._source.links.has_times}"] if source.through else []
        definition += ["features"] * self._is_for_features
        digest = hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:8]
        columns = [
            Column("user_id", "string", "The user's id"),
            Column("day_number", "int", "Days since 1970-01-01"),
            *(Column(name, measure.type, " ".join(measure[:3])) for measure, name in measures.items()),
            *self.windows.to_link,
        ]
        name = self._run.warehouse.own(f"{PARTIAL_PREFIX}{self._source.name}_{digest}")
        return Table(name, f"A cache of daily aggregates of {source.table}", columns, ("p_build",))

    @cached_property
    def builds(self) -> Builds:
        """With those that this object has added since."""
        exists = self.table.name in own_tables(self._run.warehouse)
        return builds_of(self._run.warehouse, self.table.name) if exists else Builds([])

    def look(self, wanted: Collection[date], also: Iterable[date] = ()) -> Changes:
        changes = Changes(self._run, self._source, self.windows, self.table.name, self.builds.newest)
        changes.look(wanted, also, follows_source=self._is_for_features)
        return changes

    def build(self, ranges: Sequence[tuple[date, date]], changes: Changes) -> None:
        if ranges or not self.builds.names:
            ensure(self._run.warehouse, self.table)
        for first, last in ranges:
            log.info("Aggregating %s from %s to %s.", self._source.source.table, first, last)
            query = self.windows.per_day(self.windows.events(self._source.recorded(first, last)))
            self._add(self.table, Builds.name_for_days(first, last), query)
        changes.save(self.builds.newest)

    def roll_up(self, months: Iterable[Month], changes: Changes) -> None:
        """Those of these months that have settled, and for which it pays."""
        table = replace(self.table, columns=[*self.table.columns, *self.windows.of_months])
        for month in months:
            days, newest = days_between(*month), self.builds.newest
            events = sum(changes.signs[day].rows for day in days if day in changes.signs)
            pays = events >= EVENTS_TO_ROLL or len(set(map(newest.get, days))) >= BUILDS_TO_ROLL
            has_settled = (self._run.day - month.last).days > CHECKED_DAYS and newest.keys() >= set(days)
            if pays and has_settled and not self.builds.of_month(month):
                ensure(self._run.warehouse, table)
                query = self.windows.per_month(self._rows(*month), month.last)
                self._add(table, self.builds.name_for_month(month), query)

    def over(
        self, wanted: Mapping[str, Aggregate], first: date, day: date, youngest: int, anchors: Anchors | None = None
    ) -> Query:
        """As `Windows.over`, from the cached days since `first`."""
        usable = () if anchors else self.windows.whole_months(wanted.values(), first, day, youngest)
        months = [month for month in usable if self.builds.of_month(month)]
        rows = self._rows(first, self._source.source.day_for(day), months)
        return self.windows.over(rows, wanted, day, youngest, anchors, has_months=bool(months))

    def _add(self, table: Table, build: str, query: Query) -> None:
        overwrite(self._run.warehouse, table, {"p_build": build}, query)
        self.builds = Builds([*self.builds.names, build])

    def _rows(self, first: date, last: date, months: Sequence[Month] = ()) -> Query:
        builds, rolled = self.builds, {day for month in months for day in days_between(*month)}
        read = {day: name for day, name in builds.newest.items() if first <= day <= last and day not in rolled}
        superseded = [
            (name, day_number(from_day), day_number(to_day))
            for name in sorted(set(read.values()))
            for from_day, to_day in as_ranges(
                day for day in builds.days[name] if first <= day <= last and read.get(day) != name
            )
        ]
        used = sorted({*read.values(), *filter(None, map(builds.of_month, months))}) or [""]
        days = {"first": day_number(first), "last": day_number(last), "superseded": superseded}
        return self._run.warehouse.render("aggregates/cached.sql", table=self.table.name, builds=used, **days)
