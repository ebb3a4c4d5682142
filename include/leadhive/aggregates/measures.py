"""Breaks statistics into the daily measures that can be added up over any window."""

from typing import NamedTuple

from leadhive.config.expressions import operand
from leadhive.config.tags import Statistic
from leadhive.errors import LeadhiveError
from leadhive.sources.table import SourceTable
from leadhive.templating.quoting import double, identifier, literal
from leadhive.templating.quoting import operand as quoted
from leadhive.templating.types import NUMBER_TYPES, TEXT_TYPES, WHOLE_TYPES
from leadhive.warehouse.session import Warehouse

MEASURES = "macros/measures.sql"
# These count each value's events, and so need a row for each user, day and value.
BY_VALUE = ("count_distinct", "most_frequent", "top")
# These keep one of the values.
_CHOSEN = ("min", "max", "first", "last")
# What a user without events gets, where that is not NULL.
_ZERO_WITHOUT_EVENTS = ("sum", "count", "daily_mean", "count_distinct", "active_days", "decayed_sum")
DEFAULTS: dict[str, object] = {"any": False, **dict.fromkeys(_ZERO_WITHOUT_EVENTS, 0)}


class Measure(NamedTuple):
    operation: str
    column: str = ""
    where: str = ""
    # `whole`, `fraction` or `rounded` (to six decimals) for a number that is summed, else the type that is stored.
    kind: str = ""

    @property
    def compares_text(self) -> bool:
        return self.kind == "string" and self.operation in ("min", "max")

    @property
    def is_ordered(self) -> bool:
        return self.operation in ("first", "last")

    @property
    def is_grouped_by(self) -> bool:
        return self.operation == "value"

    @property
    def type(self) -> str:
        if self.operation not in (*_CHOSEN, "value"):
            return "decimal(38,6)" if (self.operation, self.kind) == ("units", "rounded") else "bigint"
        return "double" if self.kind == "fraction" else self.kind

    def value(self, warehouse: Warehouse) -> str:
        """SQL for what one event gives."""
        value = quoted(self.column) if self.column else "1"
        number = warehouse.macros("macros/values.sql").finite(value)
        casts = {
            "fraction": number,
            "rounded": f"CAST({number} AS DECIMAL(28, 6))",
            "whole": f"CAST({value} AS BIGINT)",
        }
        value = f"CAST({value} AS STRING)" if self.compares_text else casts.get(self.kind, value)
        return str(warehouse.macros(MEASURES).only(value, self.where)) if self.where else value

    def over(self, warehouse: Warehouse, value: str, order: str) -> str:
        macros = warehouse.macros(MEASURES)
        if self.is_grouped_by:
            return value
        if self.compares_text:
            return str(macros.text_extreme(self.operation.upper(), value))
        if self.is_ordered:
            return str(macros.end_value(self.operation, value, order))
        is_split = self.operation == "units" and self.kind == "fraction"
        return str(getattr(macros, "floors" if is_split else self.operation)(value))

    def merged(self, warehouse: Warehouse, name: str, order: str) -> str:
        """Over several results of `over`, in the column `name`."""
        return self.over(warehouse, name, order) if self.operation in _CHOSEN else f"SUM({name})"


def _condition_of(name: str, tag: Statistic, table: SourceTable) -> str:
    """Its `where`, and for a member of a family its own value."""
    if not tag.for_each:
        return tag.where or ""
    ((column, (value,)),) = tag.for_each.items()
    kind = table.kind_of(column, f"tags.{name}.for_each")
    try:
        typed = (
            double(float(value))
            if kind in NUMBER_TYPES
            else literal({"true": True, "false": False}[value] if kind == "boolean" else value)
        )
    except (ValueError, KeyError):
        raise LeadhiveError(f"tags.{name}.for_each: {column} is of type {kind}, so {value!r} does not fit.") from None
    own = f"CAST({identifier(column)} AS DOUBLE)" if kind in NUMBER_TYPES else identifier(column)
    return f"{own} = {typed}" + (f" AND ({tag.where}\n)" if tag.where else "")


def measures_of(name: str, tag: Statistic, table: SourceTable) -> list[Measure]:
    column, where = operand(tag.of), _condition_of(name, tag, table)
    type_ = table.type_of(tag.of, f"tags.{name}.of", is_exact=tag.aggregate in BY_VALUE) if tag.of else ""
    kind = type_.partition("(")[0]
    if tag.aggregate in BY_VALUE:
        return [Measure("value", column, where, type_), Measure("count")]
    if tag.aggregate in _CHOSEN:
        stored = {"float": "fraction", "double": "fraction"} | dict.fromkeys(TEXT_TYPES, "string")
        return [Measure(tag.aggregate, column, where, stored.get(kind, type_))]
    if tag.aggregate not in ("sum", "mean", "daily_mean", "decayed_sum") or not column:
        return [Measure("count", column, where)]
    if kind not in (*NUMBER_TYPES, *TEXT_TYPES, "boolean"):
        raise LeadhiveError(f"tags.{name}.of: {column} is of type {kind}, and {tag.aggregate} needs numbers.")
    kind = "whole" if kind in (*WHOLE_TYPES, "boolean") else "fraction"
    operations = ["units", *["billionths"] * (kind == "fraction"), *["count"] * (tag.aggregate == "mean")]
    return [Measure(operation, column, where, kind) for operation in operations]
