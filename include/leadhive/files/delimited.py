"""Splits a text file into rows of cells, each with the line on which it starts."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import charset_normalizer

from leadhive.errors import LeadhiveError
from leadhive.files.layout import Row
from leadhive.files.options import ReadOptions, option

LONGEST_LINE = 2**20
ENCODING_SAMPLE = 2**23

# In order of preference. With more code pages to choose from, a short Western file is often taken for another.
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_ALIGNED = "aligned"
# The earlier one wins a tie: commas and spaces are the likeliest to be part of a value.
_SEPARATORS = ("\t", ";", "|", ",", _ALIGNED, " ")
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
# Excel's way to name the separator, and the fence that comes along when a table is copied from a chat.
_NO_ROW = re.compile(r'(?:"?sep=(.)"?|```(?:csv|tsv|text)?)\s*', re.IGNORECASE)
_NOT_PADDING = re.compile(r'\x00[^\x00,;|"\s]|^\x00')  # NULs may only pad the end of a cell.

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class DelimitedFile:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        self.encoding = options.encoding or _encoding_of(path)
        self._declared: str | None = None
        head = list(islice(self._lines(), 200))
        given = options.separator_character or self._declared
        candidates = (_ALIGNED, " ") if given == " " else (given,) if given else _SEPARATORS
        agreement = {separator: _agreement(head, separator) for separator in candidates}
        self.separator = max(agreement, key=agreement.__getitem__) if given or any(agreement.values()) else ","

    def rows(self) -> Iterator[Row]:
        return _split(self._lines(), self.separator)

    def _lines(self) -> Iterator[str]:
        number = 0
        with self._path.open(encoding=self.encoding) as file:
            try:
                for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                    if len(line) > LONGEST_LINE:
                        raise LeadhiveError(
                            f"line {number} has over {LONGEST_LINE:,} characters. Put one row on a line."
                        )
                    if "\0" in line and _NOT_PADDING.search(line):
                        raise _not_text(f"line {number} is not {self.encoding} text")
                    line = line.lstrip("\ufeff").replace("\0", "")
                    if line[:1] in '`sS"' and (mark := _NO_ROW.fullmatch(line)) and (number == 1 or not mark[1]):
                        self._declared, line = mark[1] or self._declared, "\n"
                    yield line
            except UnicodeError as error:
                number += 1 + getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
                raise _not_text(f"line {number} is not {self.encoding} text") from None


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        # Ends between two characters. A line end of UTF-16 has a second byte.
        sample = file.read(ENCODING_SAMPLE) + file.readline(LONGEST_LINE)
        sample += file.read(1) if file.peek(1)[:1] == b"\0" else b""
    fitting = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not fitting:
        raise _not_text("this is not a workbook, a Parquet file, or text in UTF-8, UTF-16 or cp1252")
    return min((match.encoding for match in fitting), key=_ENCODINGS.index).replace("_", "-")


def _not_text(problem: str) -> LeadhiveError:
    return LeadhiveError(f"{problem}. Save it as CSV UTF-8, or name its encoding with {option('encoding')}.")


def _agreement(head: list[str], separator: str) -> float:
    """The share of rows that the separator splits into the usual number of cells, if that is more than one."""
    lines: Counter[int] = Counter()
    with suppress(LeadhiveError):
        for _, cells in _split(head, separator, checked=False):
            if any(cell.strip() for cell in cells):
                lines[len(cells)] += 1
    width = max(lines, key=lambda width: (lines[width], width), default=1)
    # Spaces are in titles and names too, so they need nearly every line on their side.
    if width == 1 or (separator == " " and lines[width] < max(lines.total() * 0.8, 2)):
        return 0
    return lines[width] / lines.total()


def _split(lines: Iterable[str], separator: str, *, checked: bool = True) -> Iterator[Row]:
    if separator == _ALIGNED:
        return _split_aligned(iter(lines))
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return _split_quoted(lines, separator, checked)


def _split_quoted(lines: Iterable[str], separator: str, checked: bool) -> Iterator[Row]:
    record: list[str] = []

    def recorded() -> Iterator[str]:
        # The extra line makes a quote that is still open at the end span lines, as any other open quote does.
        for line in chain(lines, ["\n"]):
            record.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(recorded(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1 and checked:
                # A stray quote is harmless within a line. Across lines it would swallow rows.
                unpadded = (re.sub(f'" +(?={re.escape(separator)}|$)', '"', line) for line in record)
                list(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, cells
            number += len(record)
            record.clear()
    except csv.Error:
        raise LeadhiveError(
            f"line {number} opens a quote that is not closed at the end of its cell. Close or remove the quote."
        ) from None


def _split_aligned(lines: Iterator[str]) -> Iterator[Row]:
    """Cells that two or more spaces set apart. Where some are empty, the rest go under the headers they touch."""
    head = list(islice(lines, 200))
    columns = max((list(_ALIGNED_CELL.finditer(line)) for line in head), key=len, default=[])
    in_table = False
    for number, line in enumerate(chain(head, lines), 1):
        found = list(_ALIGNED_CELL.finditer(line))
        cells = [cell[0] for cell in found]
        in_table = in_table or len(cells) > 1
        if in_table and len(cells) < len(columns):
            places = [[place for place, column in enumerate(columns) if _lined_up(cell, column)][:1] for cell in found]
            placed = {place[0]: cell for place, cell in zip(places, cells, strict=True) if place}
            if len(placed) == len(cells):
                cells = [placed.get(place, "") for place in range(len(columns))]
        yield number, [cell[1:-1].replace('""', '"') if re.fullmatch('".*"', cell) else cell for cell in cells]


def _lined_up(cell: re.Match[str], column: re.Match[str]) -> bool:
    return cell.start() == column.start() or cell.end() == column.end()
