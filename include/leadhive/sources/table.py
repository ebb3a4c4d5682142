"""Reads the user's tables as of a day."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import cached_property

from leadhive.config.base import suggest
from leadhive.config.days import ONE_DAY, in_words, last_ended_day
from leadhive.config.expressions import Expression
from leadhive.config.sources import LINKED_USER
from leadhive.errors import LeadhiveError, NotEnoughDataError
from leadhive.sources.clock import Clock, with_clock
from leadhive.sources.completeness import missing_sign
from leadhive.sources.days import SourceDays
from leadhive.sources.erased import Erased, without_erased
from leadhive.sources.files import files_by_day
from leadhive.sources.links import Links
from leadhive.sources.waiting import awaited_day
from leadhive.templating.quoting import identifier
from leadhive.templating.types import TEXT_TYPES, Column
from leadhive.warehouse.run import Run
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.session import Query, new_token
from leadhive.warehouse.storage import File
from leadhive.warehouse.tables import Layout, Table, describe, ensure, own_tables, partitions
from leadhive.warehouse.writing import overwrite, read

log = logging.getLogger(__name__)

CAPTURE_SUFFIX = "_capture"
_CAPTURE_KEYS = ("p_date", "p_run")
# A model learns from days up to a year back, whose leads may be a year older still.
_HISTORY = timedelta(days=730)


class MissingDaysError(LeadhiveError):
    """A window has days that the source lacks."""


class SourceTable(SourceDays):
    def __init__(self, run: Run, name: str) -> None:
        self.name = name
        self.source = with_clock(run.project.sources[name], lambda: self._clock)
        self._run = run
        self.erased = Erased(run)
        self.warehouse = run.warehouse

    @cached_property
    def layout(self) -> Layout:
        layout = describe(self.warehouse, self.source.table)
        for key in ("id", "user", "account", "created", "order_by", "event_id"):
            self._require(layout, getattr(self.source, key), f"sources.{self.name}.{key}")
        for column in self.source.spelling.columns:
            self._require(layout, column, f"sources.{self.name}.day")
        return layout

    @cached_property
    def _clock(self) -> Clock:
        clock = Clock(self.warehouse, self.source, self.layout, self._run.project.timezone)
        if clock.written_in != clock.zone and not clock.is_shifted:
            raise LeadhiveError(
                f"sources.{self.name}.timezone: {clock.spelling.columns[-1]} has whole days, which cannot be cut "
                f"anew for {clock.zone}. Give the column with each row's time as `day`. Partitions are still skipped."
            )
        return clock

    @cached_property
    def links(self) -> Links:
        """For a source with `through`."""
        return Links(self, SourceTable(self._run, str(self.source.through)), self._run.day)

    def kind_of(self, column: str, key: str) -> str:
        """The type of a column that the YAML names under `key`."""
        self._require(self.layout, column, key)
        return self.layout.kinds[column]

    def type_of(self, of: str | Expression, key: str, *, is_exact: bool = False) -> str:
        """The whole type, of an expression too. Unless it `is_exact`, an expression's decimals count as doubles."""
        if isinstance(of, str):
            self._require(self.layout, of, key)
            return self.layout.types[of]
        day = self._run.day
        query = self.warehouse.render(
            "warehouse/compile.sql", rows=self.recorded(day, day), value=of.on(day).sql, condition="TRUE"
        )
        try:
            kind = self.warehouse.first_kind(query)
        except SqlError as error:
            raise LeadhiveError(f"{key}: the server refuses this SQL: {str(error).partition(' failed: ')[2]}") from None
        if is_exact and kind in ("decimal", "array", "map", "struct"):
            return describe(self.warehouse, self.warehouse.named(query)).types["value"]
        return {"decimal": "double", "varchar": "string", "char": "string"}.get(kind, kind)

    @without_erased
    def history(self, day: date) -> Query:
        """Every row up to a run's day, before the source's own `where`."""
        return self.unfiltered(self.source.history_from, self.source.day_for(day))

    @without_erased
    def with_days(self, first: date | None, last: date) -> Query:
        """The rows for these runs, before the source's own `where`, each with its run's day as leadhive_day."""
        if self.source.holds == "current":
            return self.warehouse.render("sources/captured_days.sql", table=self._capture_table, first=first, last=last)
        day_for = self.source.day_for
        first = max(filter(None, (first and day_for(first), self.source.history_from)), default=None)
        rows = self.unfiltered(first, day_for(last))
        return self.warehouse.render("sources/with_days.sql", rows=rows, source=self.source)

    def files(self) -> dict[date, list[File]]:
        """By the day of their partition."""
        return files_by_day(self._run, self.source.table, self.clock.stored) if self.clock.stored else {}

    def awaited(self, day: date, can_wait: bool) -> str | None:
        """What the run for `day` still waits for, in words, or None when it can go on."""
        if self.source.has_days:
            return awaited_day(self._run, self, day, can_wait)
        if self.source.holds == "current" and self._capture(day):
            return None
        self._refuse_uncaptured(day)
        if not self.warehouse.rows("warehouse/any_row.sql", rows=self.between(None, None)):
            return f"a row in {self.source.table}"
        return missing_sign(self.warehouse, self.source.on(day), self.source.day_for(day))

    def refuse_unfinished(self, days: Iterable[date]) -> None:
        """For days before the run's own, which no sensor of this run has waited for."""
        for day in sorted(days) if self.source.has_days else ():
            if sign := missing_sign(self.warehouse, self.source.on(day + timedelta(days=self.source.lag_days)), day):
                raise NotEnoughDataError(f"{day} of {self.source.table} may be half written: it lacks {sign}.")

    def refuse_missing(self, days: Iterable[date]) -> None:
        """Days that a window needs and the source lacks. They would count as quiet."""
        if not self.source.allow_missing_days and (spelled := in_words(days)):
            raise MissingDaysError(
                f"{self.source.table} has no data for {spelled}, inside a window of {self._run.day}. "
                f"Load it, or set sources.{self.name}.allow_missing_days."
            )

    def run_days(self, back: timedelta = _HISTORY) -> set[date]:
        """The runs that have a day of their own in the source, or a capture of it."""
        if self.source.has_days:
            last, lag = self.source.day_for(self._run.day), timedelta(days=self.source.lag_days)
            return {day + lag for day in self.days(last - back, last)}
        if self.source.holds == "static" or self._capture_table not in own_tables(self.warehouse):
            return set()
        return {date.fromisoformat(each["p_date"]) for each in partitions(self.warehouse, self._capture_table)}

    def arrived(self, day: date) -> Query:
        """The rows that came for one run. It captures nothing, so that a bad copy can be loaded again."""
        if not self.source.has_days and (capture := self._capture(day)):
            return read(self.warehouse, self._capture_table, capture)
        return self.recorded(self.source.day_for(day), self.source.day_for(day), day)

    def user_ids(self, rows: str, columns: Mapping[str, str], id_column: str | None = None) -> Query:
        """With some columns of those rows, each under its key. `id_column` takes the place of the user's."""
        user = id_column or str(self._run.project.user_column(self.name))
        return self.warehouse.render(
            "tags/attributes.sql", rows=rows, id=self.id_of(user), columns=columns, is_someone=self.is_someone(user)
        )

    def id_type(self, column: str) -> str:
        return "string" if column == LINKED_USER else self.layout.types[column]

    def id_of(self, column: str) -> str:
        """The SQL for a column of ids, as text."""
        return str(self.warehouse.macros("macros/values.sql").as_id(identifier(column), self.id_type(column)))

    def someone(self, column: str, renamed: str | None = None) -> str:
        """The same, with NULL for an id that is empty or nobody's."""
        values, type_ = self.warehouse.macros("macros/values.sql"), self.id_type(column)
        text = values.as_id(renamed or identifier(column), type_)
        return str(values.someone(text) if type_.startswith(TEXT_TYPES) else text)

    def is_someone(self, column: str, renamed: str | None = None) -> str | None:
        """SQL that leaves out ids such as `anonymous`, where the column can hold them."""
        if column == LINKED_USER:
            return f"{renamed or column} IS NOT NULL"
        is_someone = self.warehouse.macros("macros/values.sql").is_someone
        return str(is_someone(renamed or self.id_of(column))) if self.layout.kinds[column] in TEXT_TYPES else None

    def has_data(self, day: date) -> bool:
        if self.source.holds == "current":
            return self._capture(day) is not None
        wanted = self.source.day_for(day)
        needs_its_own_day = self.source.holds == "daily" and not self.source.allow_missing_days
        return self.source.holds == "static" or bool(self.days(wanted if needs_its_own_day else None, wanted))

    @without_erased
    def rows(self, day: date) -> Query:
        """The rows that a run for `day` sees."""
        _ = self.layout
        if self.source.holds == "current":
            return self._captured(day)
        wanted = self.source.day_for(day)
        if self.source.holds == "daily" and self.source.allow_missing_days:
            wanted = max(self.days(last=wanted), default=wanted)
        rows = self.warehouse.render("sources/rows.sql", source=self.source.on(day), day=wanted)
        return self.links.of_events(rows, day) if self.source.through else rows

    def between(self, first: date | None, last: date | None, run_day: date | None = None) -> Query:
        """The rows of several days, or of a source without days as it is now."""
        rows = self.recorded(first, last, run_day)
        return self.links.of_events(rows, run_day or self._run.day) if self.source.through else rows

    @without_erased
    def recorded(self, first: date | None, last: date | None, run_day: date | None = None) -> Query:
        """The same, without the users that logins would give them."""
        _, source = self.layout, self.source.on(run_day or self._run.day)
        if not source.has_days:
            return self.warehouse.render("sources/rows.sql", source=source, day=last)
        first = max(filter(None, (first, self.source.history_from)), default=None)
        events = self.warehouse.render("sources/events.sql", source=source, first=first, last=last)
        if not source.event_id:
            return events
        since = source.history_from
        before = {"source": source, "first": since, "last": first and first - ONE_DAY}
        earlier = self.warehouse.render("sources/events.sql", **before) if first and first != since else None
        # Copies may differ. All their values decide which one counts, and never chance.
        others = sorted(name for name, kind in self.layout.kinds.items() if "<" not in kind and name != source.event_id)
        order = dict.fromkeys([self.clock.moment, *map(identifier, filter(None, [source.order_by, *others]))])
        return self.warehouse.render("sources/once.sql", source=source, events=events, earlier=earlier, order=order)

    @without_erased
    def with_copies(self, first: date, last: date) -> Query:
        """The rows of these days, each as often as it has arrived."""
        source = self.source.on(self._run.day)
        return self.warehouse.render(
            "sources/events.sql", source=source, first=max(first, source.history_from or first), last=last
        )

    def unfiltered(self, first: date | None, last: date) -> Query:
        """The rows of these days as they are stored, with copies and before the source's own `where`."""
        source = self.source.model_copy(update={"where": None})
        return self.warehouse.render("sources/events.sql", source=source, first=first, last=last)

    def _require(self, layout: Layout, column: str | None, key: str) -> None:
        if column and column not in layout.types:
            raise LeadhiveError(f"{key}: {self.source.table} has no column {column}. {suggest(column, layout.types)}")

    @property
    def _capture_table(self) -> str:
        return self.warehouse.own(self.name + CAPTURE_SUFFIX)

    def _capture(self, day: date) -> dict[str, str] | None:
        """A partition appears only once it is whole, and the earliest one counts, so DAGs can capture side by side."""
        if self._capture_table not in own_tables(self.warehouse):
            return None
        return min(partitions(self.warehouse, self._capture_table, p_date=day), key=lambda p: p["p_run"], default=None)

    def _refuse_uncaptured(self, day: date) -> None:
        if self.source.holds == "current" and day != last_ended_day(self._run.project.timezone):
            raise NotEnoughDataError(f"{self.source.table} holds only its current rows, and {day} was never captured.")

    def _captured(self, day: date) -> Query:
        partition = self._capture(day)
        if not partition:
            self._refuse_uncaptured(day)
            # Where it refuses SET, Spark cuts the type of a wide struct short, and no column can be made of that.
            types = {name: type_ for name, type_ in self.layout.types.items() if " more field" not in type_}
            columns = [Column(name, type_) for name, type_ in types.items() if name not in _CAPTURE_KEYS]
            table = Table(self._capture_table, f"{self.source.table} as each day's run saw it", columns, _CAPTURE_KEYS)
            ensure(self.warehouse, table)
            partition = {"p_date": day.isoformat(), "p_run": new_token()}
            overwrite(self.warehouse, table, partition, self.between(None, None))
        return read(self.warehouse, self._capture_table, partition)


def rows_of_day(run: Run, name: str) -> tuple[Layout, str]:
    """For a trigger form, which names a source or any table."""
    if name in run.project.sources:
        source = SourceTable(run, name)
        if awaited := source.awaited(run.day, can_wait=False):
            raise LeadhiveError(f"{name} lacks {awaited}.")
        return source.layout, source.rows(run.day)
    layout = describe(run.warehouse, name)
    partition = {"p_date": run.day} if "p_date" in layout.partition_keys else {}
    if layout.partition_keys and not partition:
        log.warning("Every partition of %s is read. To read one day, declare it as a source and give that name.", name)
    rows = read(run.warehouse, name, partition)
    if not run.warehouse.rows("warehouse/any_row.sql", rows=rows):
        raise LeadhiveError(f"{name} has no rows{f' for {run.day}. Choose another `day`' if partition else ''}.")
    return layout, rows
