"""Turns a lead's raw values into features, as sql/models/features.sql does inside Hive."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from leadhive.compiler.reasons import Value, spelled
from leadhive.config.scorers import Feature
from leadhive.errors import LeadhiveError

_LARGEST = 1e38
_NUMBER = re.compile(r"[\x00- ]*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)[dDfF]?[\x00- ]*")
_DAY = re.compile(r"([0-9]{4})[^0-9]?([0-9]{2})[^0-9]?([0-9]{2})| *([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?![0-9])")
_ZEROS = re.compile(r"^(-?[0-9]+)\.0+$")
_TRUTHS = {"true": True, "yes": True, "1": True, "on": True, "false": False, "no": False, "0": False, "off": False}
_FRACTIONS = ("float", "double")
_NUMBERS = ("tinyint", "smallint", "int", "bigint", "decimal", *_FRACTIONS)


@dataclass(frozen=True)
class RawFeature:
    name: str
    feature: Feature
    is_number: bool
    # The type of its column in the warehouse, where that is known.
    kind: str | None
    is_dated: bool
    categories: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        """The names under which its value may come."""
        own = self.feature.of or self.feature.days_since
        return (
            [own]
            if own and not self.feature.source
            else list(dict.fromkeys([self.name, self.feature.tag or self.name]))
        )

    @staticmethod
    def distinct(column: Sequence[Any] | pd.Series) -> tuple[Sequence[Any], np.ndarray | None]:
        """So that each value is worked out once: the values, and which of them each row has if not its own."""
        if not isinstance(column, pd.Series):
            return column, None
        # Among mixed values, pandas would take True for 1 and 1.0.
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            return column.tolist(), None
        places, distinct = column.factorize(use_na_sentinel=False)
        return distinct.tolist(), places

    def doubt(self, raw: Any, value: Value) -> str | None:
        """Says in words if a value is probably not read as it was meant."""
        if isinstance(value, str):
            found = value not in self.categories and _NUMBER.fullmatch(value)
            known = found and self._spellings.get(float(found[1]))
            return f"{self.columns[0]} has {value!r}, which is not the model's category {known!r}." if known else None
        if (
            value is not None
            or pd.isna(raw)
            or _ZEROS.sub(r"\1", str(raw).strip().lower()) in {"", "nan", *self._missing}
        ):
            return None
        wanted = (
            "a day as yyyy-mm-dd"
            if self.counts_days
            else "true or false"
            if self.kind == "boolean"
            else "a plain number"
        )
        return f"{self.columns[0]} has {raw!r}, which is not {wanted}, and counts as missing."

    def numbers(self, column: pd.Series) -> np.ndarray | None:
        """The quick way for a number that is taken as it stands."""
        feature = self.feature
        is_plain = self.is_number and not (feature.missing or feature.contains_any or self.counts_days)
        if not is_plain or not pd.api.types.is_numeric_dtype(column):
            return None
        numbers = column.to_numpy(float, na_value=np.nan)
        return np.where(np.abs(numbers) <= _LARGEST, numbers, np.nan)

    def value(self, raw: Any, day: date) -> Value:
        feature, typed = self.feature, self._typed(raw)
        if typed is None:
            return None
        if feature.missing or feature.contains_any:
            plain = str(self._text(typed)).strip(" ").lower()
            if _ZEROS.sub(r"\1", plain) in self._missing:
                return None
            if feature.contains_any:
                return float(any(word.lower() in plain for word in feature.contains_any))
        if self.counts_days:
            return _days_since(str(self._text(typed)), day)
        if not self.is_number:
            return str(self._text(typed)).strip(" ") or None
        if isinstance(typed, str):
            typed = found[1] if (found := _NUMBER.fullmatch(typed)) else math.nan
        with suppress(TypeError, OverflowError):
            return number if abs(number := float(typed)) <= _LARGEST else None
        return None

    @property
    def counts_days(self) -> bool:
        return self.is_dated or bool(self.feature.days_since)

    @cached_property
    def _missing(self) -> set[str]:
        return {_ZEROS.sub(r"\1", each.strip().lower()) for each in self.feature.missing}

    @cached_property
    def _spellings(self) -> dict[float, str]:
        return {float(found[1]): each for each in self.categories if (found := _NUMBER.fullmatch(each))}

    def _typed(self, raw: Any) -> Any:
        """As the warehouse's column would hold it. A form sends everything as text."""
        raw = pd.Timestamp(raw) if isinstance(raw, np.datetime64) else raw
        raw = raw.item() if isinstance(raw, np.bool_ | np.number) else raw
        if not isinstance(raw, str | Real | Decimal | date | None) and raw is not pd.NA:
            raise LeadhiveError(f"{self.columns[0]} takes a single value, and got a {type(raw).__name__}.")
        if raw is None or raw is pd.NA or raw != raw:
            return None
        if self.kind == "boolean" or (self.kind is None and self.is_number and str(raw).lower() in ("true", "false")):
            return _TRUTHS.get(_ZEROS.sub(r"\1", str(raw).strip().lower()))
        if self.kind in _NUMBERS and isinstance(raw, str):
            found = _NUMBER.fullmatch(raw)
            return Decimal(found[1]) if found else None
        return raw

    def _text(self, typed: Any) -> str | None:
        """As a cast to STRING spells it."""
        if typed is None or isinstance(typed, str):
            return typed
        if isinstance(typed, bool):
            return str(typed).lower()
        if isinstance(typed, date):
            return typed.isoformat(" ") if isinstance(typed, datetime) and self.kind != "date" else f"{typed:%Y-%m-%d}"
        if abs(typed) > _LARGEST:
            return "Infinity"
        if self.kind in (None, "decimal", "float", "string") and float(typed) in self._spellings:
            return self._spellings[float(typed)]
        # A column of whole numbers with a gap comes as floats.
        is_whole = self.kind not in _FRACTIONS and (isinstance(typed, Integral) or typed == int(typed))
        return str(int(typed)) if is_whole else spelled(float(typed))


def _days_since(text: str, day: date) -> float | None:
    if found := _DAY.match(text):
        with suppress(ValueError):
            return float((day - date(*(int(part) for part in found.groups() if part))).days)
    return None
