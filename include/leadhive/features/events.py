"""One `from_events`: which features its events offer, and the query for those that a model uses."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from functools import cached_property

from leadhive.aggregates.for_features import can_be_cached, from_cache
from leadhive.aggregates.measures import Measure
from leadhive.aggregates.windows import Aggregate, Anchors, Windows
from leadhive.config.base import suggest
from leadhive.config.event_features import DEFAULT_WINDOWS, EventFeature, candidates
from leadhive.config.scorers import Feature
from leadhive.errors import LeadhiveError
from leadhive.sources.table import SourceTable
from leadhive.templating.quoting import identifier, literal
from leadhive.templating.types import NUMBER_TYPES, TEXT_TYPES
from leadhive.warehouse.run import Run
from leadhive.warehouse.session import Query

MOST_NUMBERS = 5
# Of the events' own, and again of the table that they point to.
MOST_CATEGORIES = 3
VALUES_PER_CATEGORY, MOST_VALUES = 10, 24
# A rarer value says too little, and may be a person's own.
_FEWEST_EVENTS, _SMALLEST_SHARE = 50, 0.005
RECENT = timedelta(days=364)
_NO_QUANTITY = re.compile(r"(^|_)(id|uid|uuid|key|code|zip|year|month|week|timestamp|ts)$")
_AGGREGATES = {"recency": "days_since_last", "tenure": "days_since_first", "rate": "returns_per_month", "total": "sum"}


class Events:
    def __init__(self, run: Run, key: str, feature: Feature, tables: Mapping[str, SourceTable]) -> None:
        """`key` is the feature's place in the YAML."""
        self._run, self._key, self.feature = run, key, feature
        self.table, self._pointed_to = tables[str(feature.from_events)], tables.get(feature.source or "")

    def candidates(self, family: str, day: date) -> Iterator[EventFeature]:
        """From the columns, and their commonest values up to `day`."""
        kinds = {name: kind for each in self.columns for name, kind in each.items()}
        numbers = [name for name, kind in kinds.items() if kind in NUMBER_TYPES]
        texts = {name: kind for name, kind in kinds.items() if kind in (*TEXT_TYPES, "boolean")}
        numbers = numbers if self.feature.columns else numbers[:MOST_NUMBERS]
        return candidates(family, self.feature.windows or DEFAULT_WINDOWS, numbers, self._common_values(texts, day))

    @cached_property
    def columns(self) -> tuple[dict[str, str], dict[str, str]]:
        """The kinds of those to use: the events' own, and those of the table that they point to."""
        own, other = self.table, self._pointed_to
        if other:
            own.kind_of(other.source.id, f"{self._key}.source")
        further = [name for name in (other.layout.types if other else ()) if name not in own.layout.types]
        for name in self.feature.columns or ():
            if name not in (known := [*own.layout.types, *further]):
                raise LeadhiveError(
                    f"{self._key}.columns: {own.source.table} has no column {name}. {suggest(name, known)}"
                )
        return self._usable(own, list(own.layout.types)), self._usable(other, further) if other else {}

    def query(
        self, key: str, features: Mapping[str, EventFeature], day: date, anchors: Anchors | None, *, is_before: bool
    ) -> Query:
        """By the events' column `key`. With `is_before`, the day itself does not count."""
        table, wanted = self.table, {f"leadhive_from_{name}": _aggregate_of(each) for name, each in features.items()}
        read = {name for each in features.values() for name in each.columns}
        youngest = max(table.source.lag_days, int(is_before))
        # The table that the events point to may have changed since any earlier day.
        if read <= table.layout.types.keys() and can_be_cached(self._run, table, key):
            return from_cache(self._run, table, wanted, day, youngest, anchors)
        windows = Windows(table, key, [each for one in wanted.values() for each in one.all_measures], "leadhive_key")
        events = self._joined(table.recorded(None, table.source.day_for(day), day), read, day)
        return windows.over(windows.per_day(windows.events(events)), wanted, day, youngest, anchors)

    def _usable(self, table: SourceTable, names: list[str]) -> dict[str, str]:
        source, private, chosen = table.source, self._run.project.privacy.columns(table.name), self.feature.columns
        if hidden := private.intersection(names, chosen or ()):
            raise LeadhiveError(f"{self._key}.columns: {min(hidden)} is what a private tag is made of.")
        if chosen is not None:
            return {name: table.layout.kinds[name] for name in chosen if name in names}
        apart = {source.id, source.user, source.account, source.event_id, source.order_by, *source.spelling.columns}
        apart |= {*table.layout.partition_keys, *private}
        return {name: table.layout.kinds[name] for name in names if name not in apart and not _NO_QUANTITY.search(name)}

    def _joined(self, events: Query, columns: set[str], day: date) -> Query:
        """With those of `columns` that are of the table which the events point to."""
        if not (other := self._pointed_to) or not (further := sorted(columns - self.table.layout.types.keys())):
            return events
        keys = {"pointer": self.table.id_of(other.source.id), "id": other.id_of(other.source.id)}
        return self._run.warehouse.render(
            "models/pointed_to.sql", events=events, rows=other.rows(day), columns=further, **keys
        )

    def _common_values(self, kinds: Mapping[str, str], day: date) -> dict[str, list[str]]:
        if not kinds:
            return {}
        last = self.table.source.day_for(day)
        rows = self._joined(self.table.recorded(last - RECENT, last, day), set(kinds), day)
        counts = self._run.warehouse.rows(
            "tags/value_counts.sql", rows=rows, kinds=kinds, most_common=VALUES_PER_CATEGORY
        )
        common: dict[str, list[str]] = {}
        for row in sorted(counts, key=lambda row: (-row["users"], row["value"])):
            if max(_FEWEST_EVENTS, _SMALLEST_SHARE * row["covered"]) <= row["users"] < row["covered"]:
                common.setdefault(row["tag"], []).append(row["value"].lower().replace(" ", "_"))
        names = [name for each in self.columns for name in [name for name in each if name in common][:MOST_CATEGORIES]]
        # Each column gets its commonest values before any gets rarer ones.
        kept = sorted((place, name, value) for name in names for place, value in enumerate(common[name]))[:MOST_VALUES]
        return {name: sorted({value for _, column, value in kept if column == name}) for name in names}


def _aggregate_of(feature: EventFeature) -> Aggregate:
    where = ""
    if feature.only:
        where = f"REPLACE(LOWER(CAST({identifier(feature.only[0])} AS STRING)), ' ', '_') = {literal(feature.only[1])}"
    operations = ["units", *["count"] * (feature.aggregate == "mean")] if feature.of else ["count"]
    measures = [Measure(each, feature.of or "", where, "rounded" if feature.of else "") for each in operations]
    if feature.aggregate == "decayed":
        return Aggregate("decayed_sum", measures, half_life=feature.window or 1, decimals=6)
    kind, whole = (
        _AGGREGATES.get(feature.aggregate, feature.aggregate),
        Measure("count") if feature.aggregate == "share" else None,
    )
    return Aggregate(kind, measures, feature.window, latest=feature.latest, whole=whole)
