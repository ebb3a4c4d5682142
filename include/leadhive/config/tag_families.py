"""Turns one statistic with `for_each` or `windows` into a tag for each value and window."""

import re
from collections.abc import Iterator, Mapping

from leadhive.config.base import BadKeyError
from leadhive.config.tags import AnyTag, Statistic

_LONGEST_NAME = 80


def expanded(tags: Mapping[str, AnyTag]) -> dict[str, AnyTag]:
    found: dict[str, AnyTag] = {}
    for declared, tag in tags.items():
        for name, member in _members(declared, tag) if isinstance(tag, Statistic) else [(declared, tag)]:
            if name in found or (name != declared and name in tags):
                raise BadKeyError(declared, f"it gives a tag {name}, and so does another declaration or value.")
            if len(name) > _LONGEST_NAME:
                raise BadKeyError(declared, f"it gives a tag {name}, whose name has over {_LONGEST_NAME} characters.")
            found[name] = member
    return found


def _members(name: str, tag: Statistic) -> Iterator[tuple[str, Statistic]]:
    by_value = [
        (f"_{as_name(value)}", {column: (value,)}) for column, values in tag.for_each.items() for value in values
    ]
    by_window: list[tuple[str, int | None]] = [(f"_{days}d", days) for days in tag.windows]
    for value_suffix, for_each in by_value or [("", {})]:
        for window_suffix, window in by_window or [("", tag.window)]:
            changes = {"for_each": for_each, "window": window, "windows": ()}
            yield name + value_suffix + window_suffix, tag.model_copy(update=changes)


def as_name(value: str) -> str:
    """A letter that is not ASCII becomes its code point."""
    spelled = "".join(each if each.isascii() else f"u{ord(each):04x}" for each in value.lower())
    return "_".join(re.findall("[a-z0-9]+", spelled)) or "other"
