"""Statistics over windows of events: first each user's measures per day, then their aggregates over the days."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from leadhive.aggregates.builds import Month, months_within
from leadhive.aggregates.measures import MEASURES, Measure
from leadhive.config.days import EPOCH, day_number
from leadhive.config.expressions import Expression
from leadhive.config.sources import LINKED_USER
from leadhive.sources.links import ID, LOGIN, OWN_USER, TIME
from leadhive.sources.table import SourceTable
from leadhive.templating.quoting import double, identifier, literal
from leadhive.templating.types import FLOAT_TYPES, Column
from leadhive.warehouse.session import Query

AGGREGATES = "macros/aggregates.sql"


class Aggregate(NamedTuple):
    # A macro in AGGREGATES, or the operation of a measure that keeps one of the values.
    kind: str
    measures: list[Measure]
    # The length of the window. None is every day that is read.
    days: int | None = None
    half_life: float = 1
    decimals: int = 12
    # Instead of a window: this many of the user's latest days with events.
    latest: int | None = None
    # For a share: the count of all events.
    whole: Measure | None = None
    # For `top`.
    places: int | None = None

    @property
    def all_measures(self) -> list[Measure]:
        return [*self.measures, *filter(None, [self.whole])]

    def divides(self, newest: int, oldest: int) -> bool:
        """Whether it tells any days apart that are between these ages, which count from its window's end."""
        if self.latest or self.kind == "decayed_sum":
            return not self.days or newest < self.days
        edges = [self.days, *[2 * self.days] * (self.kind == "trend")] if self.days else []
        return any(newest < edge <= oldest for edge in edges)


class Anchors(NamedTuple):
    """The days to count back from, for each user."""

    # With the columns that aged.sql describes.
    rows: Query
    # Whether several users count for one key.
    are_shared: bool = False


class Windows:
    """Over one source, by its column `user`, which the result calls `key`."""

    def __init__(self, table: SourceTable, user: str, measures: Iterable[Measure], key: str = "user_id") -> None:
        self._warehouse, self._table, self._user, self._key = table.warehouse, table, user, key
        self.columns = {measure: f"m{position}" for position, measure in enumerate(sorted(set(measures)))}
        self._ordered = {measure: name for measure, name in self.columns.items() if measure.is_ordered}
        self._links = table.links if user == LINKED_USER else None
        self._counts = [name for measure, name in self.columns.items() if measure.operation == "count"]
        self.is_by_value = any(each.is_grouped_by for each in self.columns)

    @property
    def _kept_apart(self) -> list[str]:
        """The columns of an event that decide its user."""
        return [OWN_USER, ID, *[LOGIN] * self._links.has_times] if self._links else [self._user]

    @property
    def values(self) -> list[str]:
        """SQL for all that `per_day` reads of an event."""
        read = (each.value(self._warehouse) for each in self.columns)
        return list(dict.fromkeys([*map(identifier, self._kept_apart), *read, *[self._order] * bool(self._ordered)]))

    @property
    def _order(self) -> str:
        return identifier(self._table.source.order_by) if self._table.source.order_by else self._table.clock.moment

    @property
    def to_link(self) -> list[Column]:
        """What `per_day` keeps beside the measures, where the user is found later."""
        if not self._links:
            return []
        order = self._table.type_of(Expression.model_construct(sql=self._order), "order_by") if self._ordered else ""
        return [
            Column(ID, "string", "The events' own id, such as a cookie"),
            Column(TIME, "double", "When the first of them was"),
            *(Column(f"{name}_at", order, f"When {name} was") for name in self._ordered.values()),
        ]

    @property
    def of_months(self) -> list[Column]:
        """What `per_month` keeps beside the measures."""
        ends = ("days", "newest", "oldest")
        return [Column(f"{name}_{end}", "int", "Only for a month") for name in self._counts for end in ends]

    def events(self, recorded: Query) -> Query:
        """The rows that `per_day` takes."""
        return self._links.to_add_up(recorded) if self._links else recorded

    def per_day(self, events: Query) -> Query:
        warehouse, (user, *apart) = self._warehouse, self._kept_apart
        columns = {
            name: each.over(warehouse, each.value(warehouse), self._order) for each, name in self.columns.items()
        }
        if self._links:
            columns |= {ID: ID, TIME: f"MIN({TIME})"} | {
                f"{name}_at": warehouse.macros(MEASURES).end_value(
                    each.operation, each.value(warehouse), self._order, "moment"
                )
                for each, name in self._ordered.items()
            }
        values = [each.value(warehouse) for each in self.columns if each.is_grouped_by]
        variables = {"events": events, "source": self._table.source, "user": user, "apart": apart, "values": values}
        return warehouse.render("aggregates/partial.sql", columns=columns, **variables)

    def per_month(self, per_day: Query, last: date) -> Query:
        keys = {each: name for each, name in self.columns.items() if each.is_grouped_by}
        measures = {
            name: each.merged(self._warehouse, name, "leadhive_day")
            for each, name in self.columns.items()
            if each not in keys
        }
        variables = {"keys": ["user_id", *keys.values()], "measures": measures, "counts": self._counts}
        return self._warehouse.render("aggregates/month.sql", days=per_day, last=day_number(last), **variables)

    def whole_months(self, wanted: Collection[Aggregate], first: date, day: date, youngest: int) -> list[Month]:
        """Those whose days no window tells apart. Through logins, the days of one id may be different users'."""
        end = day - timedelta(days=youngest)
        return [
            month
            for month in (() if self._links else months_within(first, end))
            if not any(each.divides((end - month.last).days, (end - month.first).days) for each in wanted)
        ]

    def over(
        self,
        per_day: Query,
        wanted: Mapping[str, Aggregate],
        day: date,
        youngest: int,
        anchors: Anchors | None = None,
        *,
        has_months: bool = False,
    ) -> Query:
        """As of `day`, or of each day in `anchors`. Every window ends with the events that are `youngest` days old."""
        render, values = self._warehouse.render, self._warehouse.macros("macros/values.sql")
        user_type, keys = self._table.id_type(self._user), ["user_key", *["leadhive_day"] * bool(anchors)]
        # The days have each id as its own type spells it.
        own = values.as_id("CAST(user_id AS DOUBLE)" if user_type in FLOAT_TYPES else "user_id", user_type)
        days = render(
            "aggregates/aged.sql",
            per_day=self._links.of_sums(per_day) if self._links else per_day,
            id=(user := LINKED_USER if self._links else own),
            today=values.days_from(literal(EPOCH), "leadhive_day") if anchors else day_number(day),
            youngest=youngest,
            is_someone=self._table.is_someone(self._user, user),
            is_linked=bool(self._links),
            anchors=anchors and anchors.rows,
        )
        if self.is_by_value:
            return self._of_values(days, wanted)
        if self._links or (anchors and anchors.are_shared):
            merged = {name: each.merged(self._warehouse, name, f"{name}_at") for each, name in self.columns.items()}
            days = render("aggregates/merged.sql", days=days, keys=keys, measures=merged)
        if any(each.latest for each in wanted.values()):
            days = render("aggregates/latest.sql", days=days, keys=keys)
        columns = {name: self._expression(each, day, youngest, has_months) for name, each in wanted.items()}
        return render("aggregates/window.sql", days=days, columns=columns, key=self._key, is_by_day=bool(anchors))

    def _of_values(self, days: Query, wanted: Mapping[str, Aggregate]) -> Query:
        """For one aggregate, from the days of its window."""
        ((name, aggregate),) = wanted.items()
        macro, (value, events) = getattr(self._warehouse.macros(AGGREGATES), aggregate.kind), aggregate.measures
        text = self._warehouse.macros("macros/values.sql").text("seen", value.kind)
        return self._warehouse.render(
            "aggregates/by_value.sql",
            days=days,
            name=name,
            statistic=macro(text, aggregate.places) if aggregate.places else macro(),
            places=aggregate.places or int(aggregate.kind == "most_frequent"),
            value=self.columns[value],
            events=self.columns[events],
        )

    def _expression(self, aggregate: Aggregate, day: date, youngest: int, has_months: bool) -> str:
        macros, only = self._warehouse.macros(AGGREGATES), self._warehouse.macros(MEASURES).only
        names, days = {each.operation: self.columns[each] for each in aggregate.measures}, aggregate.days or 0
        summed = [names[each] for each in ("units", "billionths") if each in names] or [names.get("count", "")]

        def inside(value: str, start: int = youngest) -> str:
            if aggregate.latest:
                return str(only(value, f"place <= {aggregate.latest}"))
            return str(only(value, f"age BETWEEN {start} AND {start + days - 1}")) if days else value

        def total(start: int) -> str:
            parts = [inside(each, start) for each in summed]
            return str(macros.total_of_fractions(*parts) if "billionths" in names else macros.count(*parts))

        if aggregate.kind != "count" and aggregate.kind in names:
            return aggregate.measures[0].over(self._warehouse, inside(names[aggregate.kind]), "day_number")
        count = names.get("count", "")

        def of_days(value: str, column: str) -> str:
            """For each row with events. That of a month has its own in `column`."""
            return inside(only(f"COALESCE({column}, {value})" if has_months else value, f"{count} > 0"))

        pieces = {
            "total": total(youngest),
            "total_before": total(youngest + days),
            "events": inside(count),
            "all_events": inside(self.columns[aggregate.whole]) if aggregate.whole else "",
            "newest": of_days("age", f"age + {count}_newest"),
            "oldest": of_days("age", f"age + {count}_oldest"),
            "active": of_days("1", f"{count}_days"),
            "amount": inside(
                " + ".join(f"CAST({a} AS DOUBLE){b}" for a, b in zip(summed, ("", " / 1e9D"), strict=False))
            ),
            "days": double(days),
            "day": literal(day),
            "half_life": double(aggregate.half_life),
            "decimals": aggregate.decimals,
        }
        macro = getattr(macros, aggregate.kind)
        return str(macro(*(pieces[name] for name in macro.arguments)))
