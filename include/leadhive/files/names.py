"""Column names: from a header to a name that Hive accepts, and from what a user typed to a column."""

import difflib
import re
import unicodedata
from collections.abc import Mapping, Sequence

from leadhive.errors import LeadhiveError

_LONGEST = 120  # Hive's limit is 128, which leaves room for a suffix.
_SPELLED_OUT = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "\u0131": "i"}
)


def snake_case(header: str) -> str:
    """ASCII snake_case that starts with a letter. A letter with no Latin form becomes its code point, as in u57ce."""
    text = "".join(c for c in unicodedata.normalize("NFKD", header) if not unicodedata.combining(c))
    text = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", text).lower().translate(_SPELLED_OUT)
    text = "".join(f"_u{ord(c):04x}_" if c.isalnum() and not c.isascii() else c for c in text)
    name = "_".join(re.findall("[a-z0-9]+", text))
    if not name[:1].isalpha():
        name = f"column_{name}"
    return name[:_LONGEST].rstrip("_")


def name_columns(headers: Sequence[str]) -> dict[str, str]:
    """A distinct name for each header, in order."""
    wanted = [snake_case(header or str(position)) for position, header in enumerate(headers, 1)]
    named: dict[str, str] = {}
    for header, base in zip(headers, wanted, strict=True):
        name, copy = base, 1
        while name in named or (copy > 1 and name in wanted):
            copy += 1
            name = f"{base}_{copy}"
        named[name] = header
    return named


def find_column(headers: Mapping[str, str], typed: str) -> str:
    """The name of the column that a user means, by the strictest comparison that finds any."""
    folded = typed.strip().casefold()
    for found in (
        [name for name, header in headers.items() if header == typed],
        [name for name, header in headers.items() if header.casefold() == folded],
        [name for name in headers if name == folded],
        [name for name in headers if loosely(name) == loosely(typed)],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise LeadhiveError(f'{len(found)} columns are called "{typed}". Give each a header of its own.')
    nearest = difflib.get_close_matches(snake_case(typed), list(headers), n=1, cutoff=0.5)
    advice = f'Did you mean "{headers[nearest[0]] or nearest[0]}"?' if nearest else f"Choose from {choices(headers)}."
    raise LeadhiveError(f'there is no column "{typed}". {advice}')


def loosely(header: str) -> str:
    """The same for user_id, userId and USERID."""
    return snake_case(header).replace("_", "")


def choices(headers: Mapping[str, str]) -> str:
    return listed([header or name for name, header in headers.items()])


def listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
