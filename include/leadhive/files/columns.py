"""Gives each column of a file its type, from all of its cells."""

import pyarrow as pa
import pyarrow.compute as pc

from leadhive.files.cell_text import column_text, tidied, unmarked
from leadhive.files.dates import TIMESTAMP, Dates
from leadhive.files.numerals import Numbers
from leadhive.files.spelling import Spelling, Truths, without_missing

_GLANCE = 200
_STRAY_SHARE = 0.1


class TextColumn:
    def observe(self, values: pa.Array, rows: pa.Array) -> None:
        """Sees every batch once, before any is converted."""

    @property
    def type(self) -> pa.DataType:
        return pa.string()

    def convert(self, values: pa.Array) -> pa.Array:
        return unmarked(column_text(values))


class InferredColumn(TextColumn):
    """A column of text, which becomes numbers, dates or truth values if every cell is one."""

    def __init__(self, *, stays_text: bool = False) -> None:
        self._candidates: list[Spelling] = [] if stays_text else [Numbers(), Truths(), Dates()]
        self._present = 0

    def observe(self, values: pa.Array, rows: pa.Array) -> None:
        if not self._candidates:
            return
        present = without_missing(values).is_valid()
        values, rows = values.filter(present), rows.filter(present)
        # A glance at the first cells rules most types out, before the whole batch is tried.
        for part in (slice(_GLANCE), slice(_GLANCE, None)) if not self._present else (slice(None),):
            if cells := len(values[part]):
                self._present += cells
                for candidate in self._candidates:
                    candidate.observe(values[part], rows[part])
                strays = max(self._present * _STRAY_SHARE, 1)
                self._candidates = [candidate for candidate in self._candidates if candidate.misfits.count <= strays]

    @property
    def spelling(self) -> Spelling | None:
        return next((candidate for candidate in self._candidates if self._present and not candidate.misfits), None)

    @property
    def near_miss(self) -> str | None:
        """Why the column is text, if only a few cells make it so."""
        if self.spelling or not self._candidates or self._present < 3:
            return None
        nearest = self._candidates[0]
        # Leading zeros and very long numbers are codes, and meant to be text.
        if nearest.misfits.examples[0][1].isdigit() and isinstance(nearest, Numbers):
            return None
        return f"{nearest.misfits.first} is not {nearest.noun}"

    @property
    def type(self) -> pa.DataType:
        return self.spelling.type if self.spelling else pa.string()

    def convert(self, values: pa.Array) -> pa.Array:
        return self.spelling.convert(without_missing(values)) if self.spelling else tidied(values)


class TypedColumn(TextColumn):
    """A column of a Parquet file, which keeps the nearest of the six types."""

    def __init__(self) -> None:
        self._type = pa.string()
        self._too_long = False

    def observe(self, values: pa.Array, rows: pa.Array) -> None:
        self._type = _nearest_type(values.type)
        if self._type == pa.int64():
            try:
                values.cast(self._type)
            except pa.ArrowInvalid:
                self._too_long = True

    @property
    def type(self) -> pa.DataType:
        return pa.string() if self._too_long else self._type

    def convert(self, values: pa.Array) -> pa.Array:
        if self.type == pa.string():
            return super().convert(values)
        if self.type != pa.float64():
            return values.cast(self.type, safe=False)
        # By way of text, a float32 or a decimal 0.1 becomes the double 0.1.
        numbers = values if values.type == self.type else values.cast(pa.string()).cast(self.type)
        return pc.if_else(pc.is_nan(numbers), pa.scalar(None, self.type), numbers)


def _nearest_type(stored: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(stored):
        return _nearest_type(stored.value_type)
    if pa.types.is_integer(stored) or (pa.types.is_decimal(stored) and stored.scale <= 0):
        return pa.int64()
    if pa.types.is_floating(stored) or pa.types.is_decimal(stored):
        return pa.float64()
    if pa.types.is_date(stored):
        return pa.date32()
    if pa.types.is_timestamp(stored):
        return TIMESTAMP
    return stored if pa.types.is_boolean(stored) else pa.string()
