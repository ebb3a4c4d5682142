"""The features that come from another source than the leads' own: its columns, or what its events add up to."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from leadhive.aggregates.windows import Anchors
from leadhive.config.base import on_day, on_day_of
from leadhive.config.days import days_between
from leadhive.config.event_features import EventFeature
from leadhive.config.expressions import Expression, operand
from leadhive.config.scorers import Feature
from leadhive.config.sources import ACCOUNT
from leadhive.errors import LeadhiveError
from leadhive.features.events import RECENT, Events
from leadhive.saved.readings import MACROS
from leadhive.sources.table import SourceTable
from leadhive.sources.volume import refuse_shortened
from leadhive.templating.quoting import identifier, literal
from leadhive.warehouse.checks import refuse_bad_ids, report_no_match
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query

# The column that says how long a user has had no event of a churn label's source.
IDLE_DAYS = "idle_days"


class Join(NamedTuple):
    name: str
    # With leadhive_key, and a column leadhive_from_NAME for each feature.
    query: Query
    # The SQL for the lead's key.
    key: str
    # Whether it has a row for each of the leads' own days, in leadhive_day.
    is_by_day: bool


class Keys(NamedTuple):
    """The columns that join a lead to another source."""

    lead: str
    lead_type: str
    other: str
    # Whether the rows of all leads of the lead's account count too.
    with_colleagues: bool = False


class OtherSources:
    def __init__(self, run: Run, scorer: str, leads: SourceTable) -> None:
        self._run, self._name, self._leads = run, scorer, leads
        self._scorer = run.project.scorers[scorer]
        self._tables = {name: SourceTable(run, name) for name in self._scorer.other_sources}
        self._families = {
            name: Events(run, f"scorers.{scorer}.features.{name}", each, self._tables)
            for name, each in self._scorer.features.items()
            if each.from_events
        }

    def table(self, name: str) -> SourceTable:
        return self._tables[name]

    def has_data(self, day: date) -> bool:
        return all(table.has_data(day) for table in self._tables.values())

    def candidates(self, day: date) -> dict[str, EventFeature]:
        """From the sources' columns, and their commonest values up to `day`."""
        found: dict[str, EventFeature] = {}
        for family, events in self._families.items():
            source = events.table.name
            is_shared = sum(each.table is events.table for each in self._families.values()) > 1
            for each in events.candidates(family, day):
                name = each.name(source, f"{family}_" * (is_shared or events.feature.by == ACCOUNT))
                found.setdefault(each.name(source, f"{family}_") if name in self._scorer.features else name, each)
        return found

    def reads_undated(self, feature: EventFeature) -> bool:
        """Whether it goes by a column of a table that the events point to, which has only today's values."""
        events = self._families[feature.family]
        is_static = events.feature.source and self._tables[events.feature.source].source.holds == "static"
        return bool(is_static and events.columns[1].keys() & feature.columns)

    def check(self) -> None:
        """That the YAML's columns exist."""
        for name, feature in self._scorer.features.items():
            if feature.from_events:
                _ = self._families[name].columns
            if source := feature.from_events or feature.source:
                self._keys(name, feature.by, source)

    def refuse_unfit(self, rows: Query, day: date) -> None:
        """`rows` are the leads'. A gap, or ids that match no lead, would pass for a lack of activity."""
        for table in {each.table for each in self._families.values()}:
            self._refuse_gaps(table, day)
        for table in (self._tables[name] for each in self._families.values() if (name := each.feature.source)):
            ids = table.user_ids(table.rows(day), {}, table.source.id)
            refuse_bad_ids(self._run.warehouse, ids, "user_id", f"{table.source.table} on {day}")
        for events in self._run.project.with_logins(self._scorer.events_read):
            refuse_shortened(self._run, self._tables.get(events) or SourceTable(self._run, events))
        keys = {
            (*self._keys(name, each.by, source)[:3], source)
            for name, each in self._scorer.features.items()
            if (source := each.from_events or each.source)
        }
        # A population of events has its ids from that very source.
        for lead_key, key_type, own_key, source in sorted(each for each in keys if each[-1] != self._leads.name):
            table, warehouse = self._tables[source], self._run.warehouse
            if table.source.holds == "events":
                # One match is enough, which the last day nearly always has.
                last = table.source.day_for(day)
                tried = [table.between(first, last) for first in (last, last - RECENT)]
            else:
                tried = [table.rows(day)]
                ids = table.user_ids(tried[0], {}, own_key)
                refuse_bad_ids(warehouse, ids, "user_id", f"{table.source.table} on {day}")
            for ids in (table.user_ids(each, {}, own_key) for each in tried):
                found = warehouse.row("models/matched_keys.sql", rows=rows, key=lead_key, key_type=key_type, ids=ids)
                if found["matched"]:
                    break
            if found["ids"] and not found["matched"]:
                report_no_match(
                    self._run, table.source.table, found["ids"], found["example"], f"the leads' {lead_key}", source
                )

    def joins(
        self, rows: Query, day: date, derived: Mapping[str, EventFeature], starts_on: str, *, own_days: bool
    ) -> list[Join]:
        """With `own_days`, each of the leads' `rows` is joined as of its own day, for which `starts_on` is the SQL."""
        label = self._scorer.label
        found: list[Join] = []

        def anchors(keys: Keys) -> Query:
            return self._run.warehouse.render("models/anchors.sql", rows=rows, key=self._key(keys), own_day=starts_on)

        def add(source: str, query: Query, keys: Keys, is_by_day: bool) -> None:
            found.append(Join(f"{source}_{len(found) + 1}", query, self._key(keys), is_by_day))

        for family, events in self._families.items():
            if own := {name: each for name, each in derived.items() if each.family == family}:
                source = events.table.name
                # These events are also the outcome, from the lead's own day on. So they count only before it.
                are_outcomes = self._is_outcome_table(source) and not label.is_each_day
                keys, is_by_day = self._keys(family, events.feature.by, source), own_days or are_outcomes
                if keys.with_colleagues:
                    days: Anchors | None = self._colleagues(rows, keys, starts_on if is_by_day else literal(day))
                else:
                    days = Anchors(anchors(keys)) if is_by_day else None
                add(source, events.query(keys.other, own, day, days, is_before=are_outcomes), keys, is_by_day)
        if label.no_event and label.is_each_day:
            events = Events(self._run, "label", Feature(from_events=label.no_event), self._tables)
            by = self._run.project.user_column(self._leads.name) if label.by == "user" else self._leads.source.id
            keys = Keys(*self._lead_key("label", by), events.table.source.key(by_user=label.by == "user"))
            idle = {IDLE_DAYS: EventFeature(family="", aggregate="recency")}
            add(label.no_event, events.query(keys.other, idle, day, None, is_before=False), keys, False)
        groups: dict[tuple[str, str | None], dict[str, str]] = {}
        for name, each in self._scorer.features.items():
            if each.source and not each.from_events:
                sql = each.sql and (on_day_of(each.sql, "leadhive_day") if own_days else on_day(each.sql, day))
                groups.setdefault((each.source, each.by), {})[name] = operand(
                    Expression.model_construct(sql=sql) if sql else each.of or each.days_since
                )
        for (source, by), columns in groups.items():
            table, keys = self._tables[source], self._keys(next(iter(columns)), by, source)
            is_by_day = own_days and table.source.has_days
            query = self._run.warehouse.render(
                "models/joined.sql",
                rows=table.history(day) if is_by_day else table.rows(day),
                source=table.source.on(day),
                key=table.id_of(keys.other),
                carries_on=table.source.holds != "daily" or table.source.allow_missing_days,
                columns=columns,
                anchors=anchors(keys) if is_by_day else None,
            )
            add(source, query, keys, is_by_day)
        return found

    def _is_outcome_table(self, source: str) -> bool:
        """The outcomes are often a second source on the same table, with a `where`."""
        sources, outcomes = self._run.project.sources, self._scorer.label.event
        return bool(outcomes) and sources[source].table.lower() == sources[str(outcomes)].table.lower()

    def _colleagues(self, rows: Query, keys: Keys, own_day: str) -> Anchors:
        warehouse, created = self._run.warehouse, self._leads.source.created
        since = warehouse.macros("macros/values.sql").as_day(identifier(created)) if created else own_day
        member = self._key(keys._replace(with_colleagues=False))
        variables = {"account": self._key(keys), "member": member, "own_day": own_day, "since": since}
        return Anchors(warehouse.render("models/colleagues.sql", rows=rows, **variables), are_shared=True)

    def _key(self, keys: Keys) -> str:
        macros, leads = self._run.warehouse.macros, self._leads
        if keys.with_colleagues:
            return str(
                macros(MACROS).account_or_lead(leads.someone(str(leads.source.account)), leads.id_of(leads.source.id))
            )
        return str(macros("macros/values.sql").as_id(identifier(keys.lead), keys.lead_type))

    def _keys(self, feature: str, by: str | None, source: str) -> Keys:
        leads, other = self._leads.source, self._run.project.sources[source]
        user, key, is_events = (
            self._run.project.user_column(self._leads.name),
            f"features.{feature}",
            other.holds == "events",
        )
        if by == ACCOUNT and leads.account:
            if is_events and not other.account and other.id != leads.account:
                return self._keys(feature, None, source)._replace(with_colleagues=True)
            return Keys(*self._lead_key(key, leads.account), (is_events and other.account) or other.id)
        if other.through:
            return Keys(*self._lead_key(key, by or user or leads.id), other.key(by_user=True))
        by = by or (leads.id if (other.id == leads.id and not other.user) or not user else user)
        if is_events and other.user and by not in (other.id, other.user, user, leads.id):
            raise LeadhiveError(
                f"scorers.{self._name}.{key}.by: {by} could match {other.id} or {other.user}. "
                f"Declare {other.table} as a source whose only id is the one that is meant."
            )
        return Keys(*self._lead_key(key, by), other.key(by_user=by != other.id and by in (user, other.user)))

    def _lead_key(self, yaml_key: str, column: str | None) -> tuple[str, str]:
        if self._leads.source.holds == "events":
            return "user_id", "string"
        self._leads.kind_of(str(column), f"scorers.{self._name}.{yaml_key}.by")
        return str(column), self._leads.layout.types[str(column)]

    def _refuse_gaps(self, table: SourceTable, day: date) -> None:
        source, last = table.source, table.source.day_for(day)
        first = max(last - RECENT, source.history_from or date.min)
        present = set() if source.allow_missing_days else table.days(first, last)
        table.refuse_missing(set(days_between(min(present), last)) - present if present else ())
