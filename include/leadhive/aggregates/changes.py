"""Notices which days of a source have changed since they were aggregated.

Only a day's rows decide, by their number and a checksum. They are checked for the last week, and for any earlier day
whose partitions or files are not what they were.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta

from leadhive.aggregates.windows import Windows
from leadhive.config.days import ONE_DAY, as_ranges, days_between
from leadhive.sources.table import SourceTable
from leadhive.templating.quoting import identifier
from leadhive.warehouse.run import Run
from leadhive.warehouse.state import Sign
from leadhive.warehouse.storage import File
from leadhive.warehouse.tables import may_be_view

CHECKED_DAYS = 7
_MOST_STATEMENTS = 3


class Changes:
    def __init__(self, run: Run, table: SourceTable, windows: Windows, cache: str, builds: Mapping[date, str]) -> None:
        """`builds` name each cached day's."""
        self._table, self._windows, self._cached = table, windows, set(builds)
        self._last = table.source.day_for(run.day)
        self._file = run.state.signs(table.name, [cache, table.clock.reading, table.source.event_id])
        # A sign speaks only for its own build. Another run may have made a newer one.
        self.signs = {day: sign for day, (build, sign) in (self._file.read() or {}).items() if builds.get(day) == build}
        # The cached days to aggregate again, and those of them that are known to have had other rows.
        self.stale: set[date] = set()
        self.changed: set[date] = set()

    def look(self, wanted: Collection[date], also: Iterable[date], *, follows_source: bool) -> None:
        """At the `wanted` days and at all that have a sign. The rows of `also` are checked in any case.

        A cache that `follows_source` keeps no dropped day, and trusts no day whose files cannot be seen.
        """
        table, before = self._table, dict(self.signs)
        since = table.source.history_from or date.min
        days = {day for day in (*wanted, *before) if since <= day <= self._last}
        stored = self._stored_signs(days, files := table.files())
        suspects = {day for day in days if day not in before or before[day].stored != stored[day]}
        suspects |= {day for day in days if day > self._last - timedelta(days=CHECKED_DAYS)} | days.intersection(also)
        if follows_source:
            suspects |= {day for day in days if not files or (day not in files and before.get(day, Sign()).rows)}
        if not table.clock.stored and not may_be_view(table.warehouse, table.source.table):
            # The whole table is read for any day.
            suspects |= days.intersection(wanted)
        elif suspects and table.clock.stored and not table.clock.is_listed:
            suspects |= days & table.days_stored_from(min(suspects) - ONE_DAY)
        found = self._rows_of(suspects)
        now = {day: Sign(*found.get(day, (0, 0)), stored[day]) for day in suspects}
        differing = {day for day in suspects & self._cached if day not in before or before[day][:2] != now[day][:2]}
        dropped = set() if follows_source else self._dropped({day: now[day] for day in differing}, before)
        self.signs |= now | {
            day: before.get(day, Sign(rows=1))._replace(stored=stored[day], is_dropped=True) for day in dropped
        }
        self.stale = differing - dropped
        self.changed = self.stale & set(before)
        renewed = self.stale | {day for day in suspects - self._cached if now[day].rows}
        if renewed and table.source.event_id:
            # A new row makes a copy of a later one. A dropped row does not make its copy new: the cache still has it.
            first = min(renewed)
            self.stale |= {day for day in days & self._cached if day > first and not self.signs[day].is_dropped}
            self.signs = {day: sign for day, sign in self.signs.items() if day <= self._last}

    def save(self, builds: Mapping[date, str]) -> None:
        self._file.write({day: (builds[day], sign) for day, sign in sorted(self.signs.items()) if day in builds})

    def _stored_signs(self, days: Collection[date], files: Mapping[date, list[File]]) -> dict[date, str]:
        clock = self._table.clock
        listed = clock.stored.listed() if clock.stored else {}

        def digest(day: date) -> str:
            own = [day] if clock.is_listed else days_between(day - ONE_DAY, day + ONE_DAY)
            parts = [(listed.get(each), sorted(file for file in files.get(each, ()) if file.is_data)) for each in own]
            return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

        return {day: digest(day) for day in days}

    def _rows_of(self, days: Collection[date]) -> dict[date, tuple[int, int]]:
        table, ranges, values = self._table, as_ranges(days), self._windows.values
        if event_id := table.source.event_id:
            values += [identifier(event_id), table.clock.moment]
        if len(ranges) > (_MOST_STATEMENTS if table.clock.is_listed else 1):
            ranges = [(min(days), max(days))]
        variables = {"source": table.source, "values": values}
        # With the copies of an event, so that a day's sign depends on no other day.
        events = (self._windows.events(table.with_copies(first, last)) for first, last in ranges)
        return {
            day: (row["row_count"], row["checksum"])
            for each in events
            for row in table.warehouse.rows("aggregates/checksums.sql", events=each, **variables)
            if (day := table.day_in(row["event_day"]))
        }

    def _dropped(self, now: Mapping[date, Sign], before: Mapping[date, Sign]) -> set[date]:
        """Of these days, those that have lost rows at the source's old end. Anywhere else, that is a correction."""
        clock = self._table.clock
        # Late rows of a dropped day do not replace those that are gone, however many they are.
        shrunk = {
            day
            for day, sign in now.items()
            if day < self._last and (day not in before or before[day].is_dropped or sign.rows < before[day].rows)
        }
        unsure = {day for day in shrunk if day in before or not now[day].rows}
        if not unsure:
            return set()
        last = max(unsure) + ONE_DAY
        # By the partitions, since a late row outlives the rest of its day.
        oldest = self._table.oldest_stored_day(last) or last + ONE_DAY
        # A source that is cut by the hour, or by another zone's days, drops a day in parts.
        had_earlier = any(day < oldest and before.get(day, Sign(rows=1)).rows for day in self._cached)
        is_in_parts = had_earlier and (clock.has_parts_of_days or (clock.stored and clock.stored.by_hour))
        return {day for day in shrunk if clock.stored_days(day)[0] < oldest or (day == oldest and is_in_parts)}
