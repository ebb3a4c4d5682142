"""A column of ids. It is refused if a spreadsheet has changed them: they would match no one, or the wrong user."""

import math

import pyarrow as pa
import pyarrow.compute as pc

from leadhive.errors import LeadhiveError
from leadhive.files.cell_text import NATIVE, SPREADSHEET_DIGITS, column_text
from leadhive.files.columns import TextColumn
from leadhive.files.findings import Findings, matches

_DAMAGED = "|".join(
    (
        r"-?\d(?:[.,]\d+)?e\+\d+|-?\d[.,]\d+e-?\d+",  # Not 12e34567, which is hexadecimal.
        r"\d+[.,]00?",
        "\\d{1,3}(?:[,\xa0\u202f]\\d{3})+",
        r"#+|#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)",
        rf"(?s:.*){NATIVE}",
    )
)
_BY_CHANCE = 0.002


class IdColumn(TextColumn):
    def __init__(self) -> None:
        self._damaged = Findings()
        self._zeroed = Findings()
        self._zeroed_by_chance = 0.0

    def convert(self, values: pa.Array) -> pa.Array:
        """Without the apostrophe in '00123 or the formula in ="00123", which only keep an id text in a spreadsheet."""
        ids = column_text(values)
        if not pc.match_substring_regex(ids, "^['=]").true_count:
            return ids
        return pc.replace_substring_regex(ids, r"""^(?:'([-+=@\d].*)|="(.+)")$""", r"\1\2")

    def observe(self, values: pa.Array, rows: pa.Array) -> None:
        ids = self.convert(values)
        self._damaged.add(matches(ids, _DAMAGED), ids, rows)
        long = matches(ids, rf"[1-9]\d{{{SPREADSHEET_DIGITS},}}")
        if long.true_count:
            self._zeroed.add(matches(ids, rf"[1-9]\d{{{SPREADSHEET_DIGITS - 1}}}0+"), ids, rows)
            spare_digits = pc.subtract(pc.binary_length(ids.filter(long)), SPREADSHEET_DIGITS)
            self._zeroed_by_chance += pc.sum(pc.power(0.1, spare_digits)).as_py()

    def conclude(self) -> None:
        advice = "Export the ids again from their source, and open or format the column as text."
        if self._damaged:
            raise LeadhiveError(
                f"ids have been turned into numbers, dates or errors, as a spreadsheet does: {self._damaged}. {advice}"
            )
        if self._too_many_zeroed():
            raise LeadhiveError(
                f"ids have only zeros after the 15th digit, where a spreadsheet cuts them: {self._zeroed}. {advice}"
            )

    def _too_many_zeroed(self) -> bool:
        """One sound 16-digit id in ten ends in 0, so the count must be well above what chance would give."""
        found, expected = self._zeroed.count, max(self._zeroed_by_chance, 1e-300)
        if found < 3 * expected or not found:
            return False
        return found * math.log(expected) - math.lgamma(found + 1) < math.log(_BY_CHANCE)
