"""Remembers where in a file something was seen, so that a message can point at it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from leadhive.errors import LeadhiveError
from leadhive.files.cell_text import NATIVE

_EXAMPLES = 10


@dataclass
class Findings:
    """How many cells had some trait, and the first few of them as (row, value)."""

    count: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)

    def add(self, where: pa.Array, values: pa.Array, rows: pa.Array) -> None:
        self.count += where.true_count
        if where.true_count and (room := _EXAMPLES - len(self.examples)):
            self.examples += zip(
                rows.filter(where)[:room].to_pylist(), values.filter(where)[:room].to_pylist(), strict=True
            )

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def first(self) -> str:
        return _describe(*self.examples[0])

    def __str__(self) -> str:
        unlisted = self.count - len(self.examples)
        listed = ", ".join(_describe(row, value) for row, value in self.examples)
        return f"{listed} and {unlisted:,} more" if unlisted else listed


def _describe(row: int, value: str) -> str:
    return f"row {row} ({quoted(value)})"


def quoted(value: str) -> str:
    shown = " ".join(value.rstrip(NATIVE).split())
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'


def matches(values: pa.Array, pattern: str) -> pa.Array:
    """Which values match the pattern from end to end, in any letter case."""
    return pc.match_substring_regex(values, f"^(?:{pattern})$", ignore_case=True)


@contextmanager
def blamed_on(name: str, notes: Sequence[str] = ()) -> Iterator[None]:
    """Starts every message with the file's name, and ends it with the notes so far, which may hold its cause."""
    try:
        yield
    except LeadhiveError as error:
        raise LeadhiveError(" ".join([f"{name}: {error}", *notes])) from None
    except OSError as error:
        raise LeadhiveError(f"{name}: {error.strerror or error}. Check the path and its permissions.") from None
