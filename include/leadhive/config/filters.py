"""An audience's filter. It may come from a form, so it is data and never SQL."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from leadhive.config.base import ColumnName, Section, exactly_one, levels_of
from leadhive.config.scorers import Grade

MAX_DEPTH = 20
MAX_VALUES = 10_000

Value = StrictBool | StrictInt | StrictFloat | StrictStr


class Condition(Section):
    all: list["Condition"] | None = None
    any: list["Condition"] | None = None
    negated: Annotated["Condition | None", Field(alias="not")] = None
    tag: str | None = None
    column: ColumnName | None = None
    op: Literal["=", "!=", "<", "<=", ">", ">=", "in", "contains", "is_empty", "is_set"] = "="
    value: Value | Annotated[list[Value], Field(min_length=1)] | None = None
    scorer: str | None = None
    grades: Annotated[list[Grade], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "all", "any", "negated", "tag", "column", "scorer")
        if bool(self.scorer) != bool(self.grades):
            raise ValueError("`scorer` and `grades` go together.")
        if (self.tag or self.column) and (self.value is None) != (self.op in ("is_empty", "is_set")):
            raise ValueError(f"{self.op} {'needs a' if self.value is None else 'takes no'} value.")
        if isinstance(self.value, list) != (self.op == "in"):
            raise ValueError("a list of values goes with the op `in`.")
        return self

    def leaves(self) -> Iterator["Condition"]:
        if self.tag or self.column or self.scorer:
            yield self
        for inner in [*(self.all or ()), *(self.any or ()), *filter(None, [self.negated])]:
            yield from inner.leaves()


def as_condition(given: Any) -> Any:
    """A list means all of its conditions."""
    levels = list(levels_of(given, MAX_DEPTH))
    if levels[-1] or sum(map(len, levels)) > MAX_VALUES:
        raise ValueError(f"a filter may be nested {MAX_DEPTH} deep and hold {MAX_VALUES:,} values.")
    return given if given and not isinstance(given, list) else {"all": given or []}
