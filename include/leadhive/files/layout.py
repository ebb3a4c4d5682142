"""Tells a table's header from the title above it, and its data from the units and totals around it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_high

from leadhive.errors import LeadhiveError
from leadhive.files.cell_text import NATIVE
from leadhive.files.findings import quoted
from leadhive.files.names import loosely

Row = tuple[int, list[str]]  # The line or sheet row, counted from 1, and its cells.

LONGEST_TITLE = 30

_NUMBER_OR_DATE = re.compile(rf"[-+(\u2212$€£]*\d[-+\d.,/:'\sTE%€){NATIVE}]*")
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d)?")
_CODE = re.compile(r"[\d@]")
_UNIT = re.compile(r"[(\[].*[)\]]|\D{1,4}|count|number|percent|[a-z]{3,7}s")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|合计|总计", re.IGNORECASE)
_ID_HEADER = re.compile(r"(user|customer|member|account|client|subscriber)?u?ids?|uuid|guid")
_ID_HEADERS_IN_CHINESE = {loosely(header) for header in ("用户ID", "用户编号")}
_LIST_HEADER = re.compile(r"(user|customer|member|account|client|e?mail|phone|login)?(name|address|number)?s?|value")


@dataclass(frozen=True)
class Layout:
    """Positions among a file's first rows that are not empty."""

    header: int | None
    first_data: int


LayoutFinder = Callable[[Sequence[Row]], Layout]


def is_id_header(header: str) -> bool:
    return bool(_ID_HEADER.fullmatch(loosely(header))) or loosely(header) in _ID_HEADERS_IN_CHINESE


def usual_width(head: Sequence[Row]) -> int:
    return Counter(len(cells) for _, cells in head).most_common(1)[0][0]


def table_layout(head: Sequence[Row]) -> Layout:
    top = _below_title(head)
    number, cells = head[top]
    values = _values(cells)
    if values and not _heads_values(head, top) and not any(map(is_id_header, cells)):
        raise LeadhiveError(
            f"row {number} holds values, such as {quoted(values[0])}, where the column names should be. "
            "Add a header row above it."
        )
    _refuse_units(head, top + 1)
    # A row of units in which no column has one is only dashes.
    no_units = len(cells) > 1 and any(set(_filled(row)) == {"-"} for _, row in head[top + 1 : top + 2])
    return Layout(top, top + 1 + no_units)


def list_layout(head: Sequence[Row], named: Sequence[str]) -> Layout:
    """A list of ids may have no header. `named` are the columns that the user has asked for."""
    top = _below_title(head)
    wanted = {loosely(name) for name in named}
    for position in range(top, min(len(head), top + LONGEST_TITLE)):
        cells = _filled(head[position][1])
        in_words = not _CODE.search(cells[0]) and not _values(cells)
        known = wanted & set(map(loosely, cells)) or (in_words and any(map(is_id_header, cells)))
        if known and (position == top or _set_apart(head, position) or " " in head[position - 1][1][0]):
            return Layout(position, position + 1)
    first = top
    while first < top + LONGEST_TITLE and _stands_out(head, first):
        first += 1
    cells = _filled(head[top][1])
    if first == top and _LIST_HEADER.fullmatch(loosely(cells[0])) and not _values(cells):
        first += 1
    return Layout(first - 1 if first > top else None, first)


def refuse_footer(tail: Sequence[Row]) -> None:
    """Totals or remarks below the data would pass for one more lead or user."""
    if len(tail) < 2:
        return
    number, cells = tail[-1]
    label, *rest = _filled(cells)
    repeats = any(label in row for _, row in tail[:-1])
    if _TOTAL.fullmatch(label) and all(map(_NUMBER_OR_DATE.fullmatch, rest)) and not repeats:
        raise LeadhiveError(f"row {number} holds totals ({quoted(label)}), not a record. Remove it.")
    start = max((position for position in range(1, len(tail)) if _set_apart(tail, position)), default=0)
    above, remarks = _filled(tail[start - 1][1]), [_filled(row) for _, row in tail[start:]]
    are_sentences = all(len(row) == 1 for row in remarks) and " " in remarks[0][0]
    if start and are_sentences and (len(above) > 1 or " " not in above[0]):
        raise LeadhiveError(f"row {tail[start][0]} is a remark below the table ({quoted(remarks[0][0])}). Remove it.")


def _refuse_units(head: Sequence[Row], position: int) -> None:
    if position + 1 >= len(head):
        return
    number, cells = head[position]
    # A word that comes again, such as "unknown", is a value.
    if any(cell in row for cell in _filled(cells) if cell != "-" for _, row in head[position + 1 :]):
        return
    units = [cell for cell in _filled(cells) if cell != "-"]
    over_values = [cell for column, cell in enumerate(cells) if cell in units and _holds_values(head, position, column)]
    marked = [unit for unit in units if unit[0] in "([" or unit in over_values]
    if over_values and marked == units and all(map(_UNIT.fullmatch, units)) and _heads_values(head, position):
        raise LeadhiveError(
            f"row {number} holds units, such as {quoted(over_values[0])}, below the column names. Remove it."
        )


def _below_title(head: Sequence[Row]) -> int:
    typical = median_high(len(_filled(cells)) for _, cells in head[len(head) // 2 :])
    last = min(len(head) - 1, LONGEST_TITLE)
    return next((position for position in range(last) if not _is_title(head, position, typical)), last)


def _is_title(head: Sequence[Row], position: int, typical: int) -> bool:
    row = head[position][1]
    cells = _filled(row)
    if cells[0].endswith(":") or (cells[0].startswith("# ") and len(cells) == 1):
        return True
    if len(cells) == 1 < typical and " " in cells[0] and not _values(cells):
        return True
    if len(cells) > 1 and _starts_a_table(head, position + 1):
        return True
    # Otherwise a row is a title only if a fuller row of names comes before any data.
    widest = len(cells)
    for below in range(position + 1, min(len(head), position + LONGEST_TITLE)):
        names = _filled(head[below][1])
        if len(names) > widest and (not _values(names) or any(map(is_id_header, names[:1]))):
            if _set_apart(head, below):
                return True
            narrow = len(cells) * 2 <= len(names)
            if usual_width(head) > 1 and (narrow or below == position + 1):
                clearly_names = _heads_values(head, below) or is_id_header(names[0])
                unlike = len(cells) < typical or len(cells) * 3 <= len(names) or len(row) != len(head[below][1])
                if clearly_names or (narrow and unlike and not is_id_header(cells[0])):
                    return True
        if len(names) > len(cells) and len(names) >= typical:
            return False
        widest = max(widest, len(names))
    return False


def _starts_a_table(head: Sequence[Row], position: int) -> bool:
    """Whether the row has an empty line above it, only names in it, and data right below it."""
    if position + 1 == len(head) or not _set_apart(head, position) or _set_apart(head, position + 1):
        return False
    names = head[position][1]
    return len(names) > 1 and all(names) and not _values(names) and _heads_values(head, position)


def _set_apart(rows: Sequence[Row], position: int) -> bool:
    """Whether an empty line comes before the row."""
    number, cells = rows[position - 1]
    return rows[position][0] > number + 1 + sum(cell.count("\n") for cell in cells)


def _heads_values(head: Sequence[Row], position: int) -> bool:
    """Whether one of the row's words is above a column of numbers or dates."""
    return any(
        _holds_values(head, position, column)
        for column, cell in enumerate(head[position][1])
        if cell.upper() not in ("", "NA", "N/A", "NAN", "NULL", "-") and not _NUMBER_OR_DATE.fullmatch(cell)
    )


def _holds_values(head: Sequence[Row], position: int, column: int) -> bool:
    below = [cells[column] for _, cells in head[position + 1 :] if len(cells) > column and cells[column]]
    return sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in below) * 2 > len(below)


def _stands_out(head: Sequence[Row], position: int) -> bool:
    """Whether the row starts with words where the rows below it have codes."""
    cells = head[position][1]
    label = _filled(cells)[0]
    column = cells.index(label)
    below = head[position + 1 :]
    ids = [row[column] for _, row in below[len(below) // 2 :] if len(row) > column and row[column]]
    if not ids or _values(cells):
        return False
    if " " in label and not any(" " in cell for cell in ids):
        return True
    if _CODE.search(label):
        return False
    return all(map(_CODE.search, ids)) or (position == 0 and _heads_values(head, position))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _values(cells: list[str]) -> list[str]:
    """The cells that no one would choose as a column's name. A year or a month could be one."""
    return [cell for cell in cells if _NUMBER_OR_DATE.fullmatch(cell) and not _PERIOD.fullmatch(cell)]
