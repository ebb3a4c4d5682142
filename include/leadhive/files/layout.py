"""Tells a table's header from the title above it, and its data from the units, totals and remarks around it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from statistics import median_high

from leadhive.errors import LeadhiveError
from leadhive.files.cell_text import NATIVE
from leadhive.files.findings import quoted
from leadhive.files.names import loosely

Row = tuple[int, list[str]]  # The line or sheet row, counted from 1, and its cells.
# From a file's first rows that are not empty: where the table starts, and whether with a header. It may add notes.
LayoutFinder = Callable[[Sequence[Row], list[str]], tuple[int, bool]]

LONGEST_TITLE = 30

_NUMBER_OR_DATE = re.compile(rf"[-+(\u2212$€£]*\d[-+\d.,/:'\sTE%€){NATIVE}]*")
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d)?")
_UNIT = re.compile(r"[(\[].*[)\]]|\D{1,4}|count|number|percent|[a-z]{3,7}s")
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|合计|总计", re.IGNORECASE)
_REMARK = re.compile(r"# |\(?[\d,]+ (row|record)s?\b|(total )?(rows|records): ", re.IGNORECASE)
_ID_HEADER = (
    rf"(user|customer|member|account|client|subscriber)?u?ids?|uuid|guid|{loosely('用户ID')}|{loosely('用户编号')}"
)
_LIST_HEADER = r"(user|customer|member|account|client|e?mail|phone|login)?(name|address|number)?s?|value"


def is_id_header(header: str) -> bool:
    return bool(re.fullmatch(_ID_HEADER, loosely(header)))


def usual_width(head: Sequence[Row]) -> int:
    return Counter(len(cells) for _, cells in head).most_common(1)[0][0]


def table_layout(head: Sequence[Row], notes: list[str]) -> tuple[int, bool]:
    number, cells = head[top := _below_title(head)]
    if (values := _values(cells)) and not _words_over_values(head, top) and not any(map(is_id_header, cells)):
        raise LeadhiveError(
            f"row {number} holds values, such as {quoted(values[0])}, where the column names should be. "
            "Add a header row above it."
        )
    if more := list(takewhile(lambda position: _describes_columns(head, position), range(top + 1, len(head) - 1))):
        rows, word = " and ".join(f"row {head[at][0]}" for at in more), _words_over_values(head, more[0])[0]
        raise LeadhiveError(f"there are units or more headers in {rows}, such as {quoted(word)}. Keep one header row.")
    return top, True


def list_layout(head: Sequence[Row], notes: list[str], named: Sequence[str]) -> tuple[int, bool]:
    """A list of ids may have no header. `named` are the columns that the user has asked for."""
    first, later = _below_title(head), [_filled(cells)[0] for _, cells in head[len(head) // 2 :]]
    for top in range(first, min(len(head), first + LONGEST_TITLE)):
        (number, row), cells = head[top], _filled(head[top][1])
        in_words = not re.search(r"[\d@]", cells[0]) and not _values(cells)
        is_known = any(map(is_id_header, cells)) or re.fullmatch(_LIST_HEADER, loosely(cells[0]))
        if set(map(loosely, named)) & set(map(loosely, cells)) or (in_words and is_known):
            return top, True
        # Words with spaces, above ids without, are a title or else the header.
        is_phrase = " " in cells[0] and not _values(cells) and not any(" " in id_ for id_ in later)
        if not is_phrase or (len(row) == len(head[top + 1][1]) > 1 and not _set_apart(head, top + 1)):
            break
    # Any other word is an id, unless it stands above ids that are all of one other form.
    ids = _filled([each[row.index(cells[0])] for _, each in head[top + 1 :] if len(each) == len(row)])
    forms = {"@" if "@" in id_ else re.sub("[A-Z]", "A", re.sub(r"(?i)[\da-f-]{8,}|\d+", "0", id_)) for id_ in ids}
    stands_out = _words_over_values(head, top) or (len(forms) == 1 and re.search("[0@]", min(forms)))
    if is_header := is_phrase or (in_words and bool(stands_out)):
        notes.append(f"Took row {number}, {quoted(cells[0])}, for a header. If it is an id, put user_id above it.")
    elif in_words and all(re.search("[0@]", form) for form in forms):
        notes.append(f"Took row {number}, {quoted(cells[0])}, for an id. If it is a header, change it to user_id.")
    return top, is_header


def footer_start(tail: Sequence[Row], width: int) -> int:
    """Where the remarks below the data start. Totals are refused, since a firm may be called that too."""
    lone = len(list(takewhile(lambda row: len(_filled(row[1])) == 1, reversed(tail[1:]))))
    start = len(tail)
    for position in reversed(range(len(tail) - lone, len(tail))):
        cells = tail[position][1]
        # Right below the data, a short row may be a record that was cut off.
        is_apart = _set_apart(tail, position) and (len(cells) < width or not _is_sentence(tail[position - 1][1]))
        if _is_sentence(cells) and (is_apart or _REMARK.match(_filled(cells)[0])):
            start = position
    if width == 1 and not all(_is_sentence(cells) for _, cells in tail[start:]):
        number, (text, *_) = tail[start]
        raise LeadhiveError(f"row {number}, {quoted(text)}, may be a remark or a value. Remove it or the gap above it.")
    if start > 1:
        number, (label, *rest) = tail[start - 1][0], _filled(tail[start - 1][1])
        repeats = any(label in row for _, row in tail[: start - 1])
        if _TOTAL.fullmatch(label) and all(map(_NUMBER_OR_DATE.fullmatch, rest)) and not repeats:
            raise LeadhiveError(f"row {number} holds totals ({quoted(label)}), not a record. Remove it.")
    return start


def _describes_columns(head: Sequence[Row], position: int) -> bool:
    """Whether the row has no values of its own, but units or more names above the columns of values."""
    cells, words = [cell for cell in _filled(head[position][1]) if cell != "-"], _words_over_values(head, position)
    # A word that comes again, such as "unknown", is a value.
    if not words or _values(cells) or any(cell in row for cell in cells for _, row in head[position + 1 :]):
        return False
    return len(set(words)) > 1 or all(_UNIT.fullmatch(cell) and (cell in words or cell[0] in "([") for cell in cells)


def _below_title(head: Sequence[Row]) -> int:
    typical = median_high(len(_filled(cells)) for _, cells in head[len(head) // 2 :])
    last = min(len(head) - 1, LONGEST_TITLE)
    return next((position for position in range(last) if not _is_title(head, position, typical)), last)


def _is_title(head: Sequence[Row], position: int, typical: int) -> bool:
    row, cells = head[position][1], _filled(head[position][1])
    is_detail = cells[0].endswith(":") and (len(cells) == 1 or not cells[1].endswith(":"))
    if is_detail or (len(cells) == 1 and cells[0].startswith("# ")) or (typical > 1 and _is_sentence(cells)):
        return True
    if len(cells) > 1 and _starts_a_table(head, position + 1):
        return True
    # Otherwise a row is a title only if a fuller row of names comes before any data.
    widest = len(cells)
    for below in range(position + 1, min(len(head), position + LONGEST_TITLE)):
        names = _filled(head[below][1])
        if len(names) > widest and (not _values(names) or is_id_header(names[0])):
            narrow = len(cells) * 2 <= len(names)
            unlike = len(cells) < typical or len(cells) * 3 <= len(names) or len(row) != len(head[below][1])
            are_names = _words_over_values(head, below) or is_id_header(names[0])
            are_names = are_names or (narrow and unlike and not is_id_header(cells[0]))
            if _set_apart(head, below) or (usual_width(head) > 1 and (narrow or below == position + 1) and are_names):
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
    return len(names) > 1 and all(names) and not _values(names) and bool(_words_over_values(head, position))


def _is_sentence(cells: list[str]) -> bool:
    return len(filled := _filled(cells)) == 1 and " " in filled[0] and not _values(filled)


def _set_apart(rows: Sequence[Row], position: int) -> bool:
    """Whether an empty line comes before the row."""
    number, cells = rows[position - 1]
    return rows[position][0] > number + 1 + sum(cell.count("\n") for cell in cells)


def _words_over_values(head: Sequence[Row], position: int) -> list[str]:
    """The row's words that stand above a column of numbers or dates."""
    words = []
    for column, cell in enumerate(head[position][1]):
        below = [cells[column] for _, cells in head[position + 1 :] if len(cells) > column and cells[column]]
        is_word = cell.upper() not in ("", "NA", "N/A", "NAN", "NULL", "-") and not _NUMBER_OR_DATE.fullmatch(cell)
        if is_word and sum(bool(_NUMBER_OR_DATE.fullmatch(each)) for each in below) * 2 > len(below):
            words.append(cell)
    return words


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _values(cells: list[str]) -> list[str]:
    """The cells that no one would choose as a column's name. A year or a month could be one."""
    return [cell for cell in cells if _NUMBER_OR_DATE.fullmatch(cell) and not _PERIOD.fullmatch(cell)]
