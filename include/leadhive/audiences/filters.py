"""An audience's filter. It comes from a form, so it is data and never SQL."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, ValidationError, model_validator

from leadhive.config.base import Section, exactly_one, levels_of
from leadhive.config.days import parse_day
from leadhive.config.scorers import Grade
from leadhive.errors import LeadhiveError
from leadhive.warehouse.tables import NUMBER_TYPES

MAX_DEPTH = 20
MAX_VALUES = 10_000

Value = StrictBool | StrictInt | StrictFloat | StrictStr


class Condition(Section):
    all: list["Condition"] | None = None
    any: list["Condition"] | None = None
    negated: Annotated["Condition | None", Field(alias="not")] = None
    tag: str | None = None
    op: Literal["=", "!=", "<", "<=", ">", ">=", "in", "contains", "is_empty", "is_set"] = "="
    value: Value | Annotated[list[Value], Field(min_length=1)] | None = None
    scorer: str | None = None
    grades: Annotated[list[Grade], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        exactly_one(self, "all", "any", "negated", "tag", "scorer")
        if bool(self.scorer) != bool(self.grades):
            raise ValueError("`scorer` and `grades` go together.")
        if self.tag and (self.value is None) != (self.op in ("is_empty", "is_set")):
            raise ValueError(f"{self.op} {'needs a' if self.value is None else 'takes no'} value.")
        if isinstance(self.value, list) != (self.op == "in"):
            raise ValueError("a list of values goes with the op `in`.")
        return self

    def leaves(self) -> Iterator["Condition"]:
        if self.tag or self.scorer:
            yield self
        for inner in [*(self.all or ()), *(self.any or ()), *filter(None, [self.negated])]:
            yield from inner.leaves()

    def check_types(self, kinds: Mapping[str, str]) -> None:
        """Hive would compare unlike types silently, and the engines would not agree on how."""
        for leaf in self.leaves():
            if leaf.tag and leaf.value is not None:
                kind = kinds[leaf.tag]
                fits = (int, float) if kind in NUMBER_TYPES else (bool,) if kind == "boolean" else (str,)
                for value in leaf.value if isinstance(leaf.value, list) else [leaf.value]:
                    if kind in ("date", "timestamp") and str(parse_day(value, f"filter: {leaf.tag}")) != value:
                        raise LeadhiveError(f"filter: write {value!r} as yyyy-mm-dd, with its zeros.")
                    if type(value) not in fits or (leaf.op == "contains" and fits != (str,)):
                        raise LeadhiveError(
                            f"filter: {leaf.tag} is of type {kind}, so {leaf.op} {value!r} does not fit."
                        )


def read_filter(given: Any) -> Condition:
    """A list means all of its conditions."""
    levels = list(levels_of(given, MAX_DEPTH))
    if levels[-1] or sum(map(len, levels)) > MAX_VALUES:
        raise LeadhiveError(f"A filter may be nested {MAX_DEPTH} deep and hold {MAX_VALUES:,} values.")
    try:
        return Condition.model_validate(given if isinstance(given, dict) and given else {"all": given or []})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        place = ".".join(map(str, ["filter", *problem["loc"], *filter(None, [getattr(cause, "key", None)])]))
        raise LeadhiveError(f"{place}: {cause or problem['msg']}") from None
