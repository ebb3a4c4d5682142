"""Values and reasons as people say them."""

import json
import math
import re
from collections.abc import Collection
from decimal import Decimal

from leadhive.models.versions import Metadata
from leadhive.warehouse.acceptance import HOW_TO_ACCEPT

_BROKE_OFF = "The warehouse broke off the query."


def plain(value: object) -> str:
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() | Decimal():
            return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(float(value)) >= 1 else f"{float(value):.3g}"
    return str(value)


def tag_value(text: str, type_: str) -> str:
    """From `tag_values`, where every value is text."""
    if type_ == "boolean":
        return plain(text == "true")
    return plain(float(text)) if type_ == "double" else text


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def decimals(number: float | None, places: int = 3) -> str:
    return "" if number is None else f"{number:.{places}f}"


def for_page(message: str, *, is_servers_fault: bool = False) -> str:
    """A message that was written for a log or a terminal, without flags, params or what Java said."""
    java = "" if is_servers_fault else r".*?(?:Exception|Error|SparkContext)\b"
    message = re.sub(rf"(?s)\S+\.sql(?: \(.*?\))? (?:failed: {java}.*|was cancelled.*)", _BROKE_OFF, message)
    message = re.sub(r"(?s) during \S+\.sql.*", ".", message)
    message = re.sub(r"the option (\w+) \(--[\w-]+\)", lambda found: f"the field “{_title(found[1])}”", message)
    return message.partition(HOW_TO_ACCEPT)[0]


def yes_or_no_features(metadata: Metadata) -> set[str]:
    """Between 0 and 1, only a feature with no other values has the variance p(1 - p)."""
    return {
        name
        for name, found in metadata.profiles.items()
        if (found.min, found.max) == (0, 1)
        and math.isclose(found.variance or 0, (found.mean or 0) * (1 - (found.mean or 0)), rel_tol=0.03)
    }


def reasons(stored: str | None, yes_or_no: Collection[str]) -> dict[str, list[str]]:
    """What speaks for a lead and what against it, strongest first."""
    sides: dict[str, list[str]] = {"for": [], "against": []}
    for reason in json.loads(stored or "[]"):
        name, value = reason["feature"], reason["value"]
        value = bool(value) if name in yes_or_no and value in (0, 1) else value
        sides["for" if reason["contribution"] > 0 else "against"].append(f"{_title(name)}: {plain(value)}")
    return sides


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
