"""A scorer's leads with their features, as queries. Each kind in `examples` adds the labels."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Self

from leadhive.config.base import on_day, on_day_of
from leadhive.config.event_features import EventFeature
from leadhive.config.scorers import Feature
from leadhive.errors import LeadhiveError
from leadhive.features.events import Events
from leadhive.features.feature_set import FeatureSet
from leadhive.features.other_sources import Join
from leadhive.saved.readings import ACCOUNT, MACROS, verdict_column
from leadhive.sources.first_seen import OLDEST, first_seen
from leadhive.tags.base import tags_as_of
from leadhive.templating.quoting import bracketed, identifier, literal, null_of
from leadhive.warehouse.checks import checked_ids
from leadhive.warehouse.session import Query, Row
from leadhive.warehouse.tables import may_be_view
from leadhive.warehouse.writing import read

if TYPE_CHECKING:
    from leadhive.saved.versions import Metadata

FINGERPRINT = "leadhive_fingerprint"


class Leads(FeatureSet, ABC):
    # The label of a lead that has an outcome.
    label_of_an_outcome = 1

    @abstractmethod
    def with_labels(self, day: date, where: str | None = None) -> Query:
        """The day's leads, each with its label as far as that is known on the day."""

    @abstractmethod
    def examples(self, day: date) -> Query:
        """The rows that a model of that day may learn from, with a label or still without one."""

    @abstractmethod
    def why_unlabelled(self, leads: str) -> str:
        """For leads whose label is -1."""

    def results(self, graded: Query, day: date, *, by_user: bool = False) -> Query:
        """`id`, `user_id` and `label` on `day`, for leads of earlier days. `graded` has each with its `starts_on`."""
        return self.with_labels(day)

    def last_start(self, day: date) -> date | None:
        """For a label in time: the latest day whose whole horizon is known on `day`."""
        return None

    def refuse_unmatched_outcomes(self, day: date) -> None:
        """For when no lead has an outcome."""

    def to_learn_from(self, day: date) -> Query:
        """The examples whose label was known on `day`."""
        return self._warehouse.render("models/labelled.sql", rows=self.examples(day), label=self._label)

    def with_derived(self, *derived: Mapping[str, EventFeature], zero_is_open: bool | None = None) -> Self:
        merged = {name: each for found in derived for name, each in found.items()}
        zero_is_open = self.zero_is_open if zero_is_open is None else zero_is_open
        if (merged, zero_is_open) == (self.derived, self.zero_is_open):
            return self
        other = type(self)(self.run, self.name, with_fresh_tags=self._with_fresh_tags)
        other.derived, other.zero_is_open = merged, zero_is_open
        return other

    def as_learned_by(self, model: "Metadata") -> Self:
        return self.with_derived(model.derived, zero_is_open=model.learning.zero_is_open)

    def has_data(self, day: date) -> bool:
        return self.table.has_data(day) and self.others.has_data(day)

    @cached_property
    def are_plain(self) -> bool:
        """Whether each lead's features and label come from one stored row, with no join, sort or subquery."""
        scorer, source = self.scorer, self.table.source
        own_sql = [
            source.where,
            scorer.score_where,
            scorer.train_where,
            *(each.sql for each in scorer.features.values()),
            *(each.when for each in scorer.overrides),
        ]
        return not (
            source.holds in ("changes", "events")
            or self.tags
            or scorer.other_sources
            or self._label.event
            or (self._counts_days_in_source and min(self.table.run_days(), default=self.run.day) < self.run.day)
            or any(re.search(r"(?i)\bselect\b", text) for text in own_sql if text)
            or any(map(self._warehouse.is_replaced, ["models/features.sql", "sources/rows.sql"]))
            or (source.holds != "current" and may_be_view(self._warehouse, source.table))
        )

    def for_rereading(self, rows: Query) -> Query:
        """The rows themselves if they are plain, and else a copy."""
        return rows if self.are_plain else self._copy(rows)

    def fingerprinted(self, rows: Query) -> Query:
        """With the column FINGERPRINT. It covers every value of leads that are read from the source again."""
        types = {"user_id": "category", **self.types, **self.carried} if self.are_plain else {}
        numbers = [name for name, type_ in types.items() if type_ == "number"]
        texts = [name for name in types if name not in numbers]
        return self._warehouse.render("models/fingerprinted.sql", rows=rows, numbers=numbers, texts=texts)

    def checked(self, rows: str, key: str, what: str, summed: str | None = None) -> dict[int | None, Row]:
        """`row_count` and `checksum` by label, once every key is known to be unique and every label to be valid."""
        by_label = {row["value"]: row for row in checked_ids(self._warehouse, rows, key, what, "label", summed)}
        if -1 in by_label:
            self.refuse_bad_labels(rows)
        return by_label

    def refuse_bad_labels(self, rows: str) -> None:
        if found := [row["id"] for row in self._warehouse.rows("models/bad_labels.sql", rows=rows)]:
            raise LeadhiveError(self.why_unlabelled(", ".join(map(repr, found))))

    def as_of(self, day: date, where: str | None = None, *, rows_of: date | None = None) -> Query:
        """The rows of features.sql. With `rows_of`, a later day's rows stand in for those of the day."""
        tags = tags_as_of(self.run, day, self.tags, is_fresh=self._with_fresh_tags) if self.tags else None
        if self._is_events:
            return self._features(tags or self.own_rows(day), day, None, where)
        # Rows with no day of their own have leads that did not exist yet.
        is_dated = self.age_feature and self.created and (rows_of or self.table.source.holds == "static")
        exists = (
            [self._warehouse.macros(MACROS).exists_on(identifier(str(self.created)), literal(day))] if is_dated else []
        )
        return self._features(self.own_rows(rows_of or day), day, tags, where, also=exists)

    @property
    def has_no_closing_date(self) -> str:
        """As a condition on the source's rows, for a label with `closed`."""
        values = self._warehouse.macros("macros/values.sql")
        return f"{values.days_from(values.as_day(identifier(str(self._label.closed))), literal(self.run.day))} IS NULL"

    @property
    def _counts_days_in_source(self) -> bool:
        return bool(self.age_feature) and not self.created

    @cached_property
    def _first_seen(self) -> Query | None:
        return first_seen(self.run, self.table) if self._counts_days_in_source else None

    def own_rows(self, day: date) -> Query:
        if not self._is_events:
            return self.table.rows(day)
        events = Events(self.run, "source", Feature(from_events=self.table.name), {self.table.name: self.table})
        users = events.query(str(self.run.project.user_column(self.table.name)), {}, day, None, is_before=False)
        return self._warehouse.render("models/seen_users.sql", users=users)

    def _label_columns(self, day: date) -> tuple[str, dict[str, str]]:
        """The label as far as a lead's own row tells it, and what the kind of label keeps beside it."""
        return null_of("int"), {column.name: null_of(column.type) for column in self.kind.lead_columns}

    def _starts_on(self, day: date) -> str:
        return literal(day)

    def _conditions(self) -> list[str]:
        return []

    def _features(
        self,
        rows: Query,
        day: date,
        tags: Query | None,
        where: str | None,
        *,
        own_days: bool = False,
        also: Sequence[str] = (),
    ) -> Query:
        """With `own_days`, each row stands for the day in its `starts_on`, and `tags` are of all those days."""
        self.check_columns()
        sql, starts_on = self._warehouse.macros(MACROS), self._starts_on(day)
        today, (label, kept) = starts_on if own_days else literal(day), self._label_columns(day)
        column, account = self.run.project.user_column(self.table.name), self.table.source.account
        user = "`user_id`" if self._is_events else self.table.someone(column) if column else null_of("string")
        kept |= {ACCOUNT: self.table.someone(account)} if account else {}
        joins = self.others.joins(rows, day, self.derived, starts_on, own_days=own_days)
        if tags:
            names = {tag: self._tag_column(tag) for tag in self.tags}
            query = self._warehouse.render("models/lead_tags.sql", tags=tags, names=names, is_by_day=own_days)
            joins.insert(0, Join("tags", query, user, own_days))
        if self._first_seen:
            query = self._warehouse.render("models/ages.sql", first_seen=self._first_seen)
            joins.append(Join("ages", query, self.table.id_of(self.table.source.id), False))
        columns = {
            name: reading.sql(sql, self._raw(name, reading.feature, day, today if own_days else None), today)
            for name, reading in self.readings.items()
        }
        return self._warehouse.render(
            "models/features.sql",
            rows=rows,
            day=day,
            id=user if self._is_events else self.table.id_of(self.table.source.id),
            user_id=user,
            starts_on=starts_on,
            label=label,
            columns=kept | columns | verdict_column(sql, [each.on(day) for each in self.scorer.overrides]),
            joins=joins,
            conditions=[*also, *([bracketed(str(on_day(where, day)))] if where else []), *self._conditions()],
        )

    def _raw(self, name: str, feature: Feature, day: date, own_day: str | None) -> str:
        """The SQL for a feature's raw value."""
        if name == self.age_feature and self._first_seen:
            return str(self._warehouse.macros(MACROS).days_in_source(literal(day), OLDEST))
        if feature.source or name in self.derived:
            joined = identifier(f"leadhive_from_{name}")
            is_zero = name in self.derived and self.derived[name].is_zero_without_events
            return str(self._warehouse.macros(MACROS).or_zero(joined)) if is_zero else joined
        if feature.sql:
            return bracketed(on_day_of(feature.sql, own_day) if own_day else str(on_day(feature.sql, day)))
        return identifier(self._tag_column(feature.tag) if feature.tag else str(feature.of or feature.days_since))

    def _tag_column(self, tag: str) -> str:
        """A column of the source keeps its name."""
        return tag if self._is_events or tag not in self.table.layout.types else f"leadhive_tag_{tag}"

    def _copy(self, rows: Query) -> Query:
        return read(self._warehouse, self._warehouse.scratch(rows), {})
