"""All that is known of what earlier releases stored. Nothing else in leadhive asks how old its data is.

Format 1 is the release 6aadea2, with what it could open of 75e875d. Only a model's folder has changed since.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

from leadhive.errors import LeadhiveError

TABLE_FORMAT = 1
MODEL_FORMAT = 2
# Each takes a session and a table from the format of its key to the next. It can be interrupted, so must be repeatable.
TABLE_MIGRATIONS: dict[int, Callable[[Any, str], None]] = {}

# In a model's definitions. 75e875d recorded a feature's tags, but not the sources that they are made from.
TAG_SOURCES = "tag_sources"
# A team's own copy at one of these paths would be ignored.
MOVED_TEMPLATES = {f"tags/{name}.sql": f"aggregates/{name}.sql" for name in ("partial", "window", "cached_days")}
MOVED_TEMPLATES["tags/rescan.sql"] = "aggregates/by_value.sql"
MOVED_TEMPLATES["models/event_features.sql"] = "aggregates/window.sql"
_DEFAULT_BOUNDS = [0.8, 0.6, 0.4, 0.2]


def metadata(stored: dict[str, Any], name: str) -> dict[str, Any]:
    """A model's metadata.json, as the present format has it."""
    if stored["format"] > MODEL_FORMAT:
        raise LeadhiveError(f"The model {name} was stored by a newer leadhive. Upgrade.")
    found = stored.get("evaluation", {})
    # 75e875d counted the rows of the sample, which has more than its share of a rare label.
    if matrix := found.get("confusion"):
        right = sum(row[place] for place, row in enumerate(matrix)) / (sum(map(sum, matrix)) or 1)
        if abs(right - (found.get("accuracy") or 0)) >= 0.005:
            found["confusion"] = []
    return stored


def lists_taken(records: Iterable[Mapping[str, Any]]) -> dict[date, int]:
    """The days whose list 6aadea2 delivered whole, with their rows. It kept no ledger, and counted no cleared rows."""
    sent = [row for row in records if row["status"] == "sent"]
    # After that, an empty ledger is a new receiver's.
    if any(row.get("rows_cleared") is not None for row in sent):
        return {}
    return {date.fromisoformat(row["p_date"]): row["rows_sent"] for row in sent if row["rows_sent"]}


def is_earlier_delivery_folder(name: str) -> bool:
    """6aadea2 kept each day's waiting requests in a folder named for the day. Nothing reads them now."""
    return name[:1].isdigit()


def with_templates(model: Any, own: Mapping[str, str]) -> Any:
    """Format 1 did not record a team's own templates. They are those with which the model next scores."""
    return model if model.templates is not None else model.model_copy(update={"templates": dict(own)})


def usage_of(model: Mapping[str, Any]) -> dict[str, Any]:
    """For a folder of 75e875d, which has no usage.json until it next scores a day."""
    if not _had_default_bounds(model["evaluation"]):
        raise LeadhiveError(f"{model['name']} does not have its grade bounds yet. Let the DAG score a day with it.")
    categories = {name: found["category_shares"].keys() for name, found in model["profiles"].items()}
    kinds = {name: "boolean" for name, values in categories.items() if values and values <= {"true", "false"}}
    return {"day": model["day"], "bounds": _DEFAULT_BOUNDS, "kinds": kinds}


def _had_default_bounds(evaluation: Mapping[str, Any]) -> bool:
    """Then each grade is two tenths of the calibration curve, and converts at a rate between theirs."""
    for row, low, high in zip(evaluation["grades"], [*_DEFAULT_BOUNDS, 0], [2, *_DEFAULT_BOUNDS], strict=False):
        rates, rate = (
            [real for chance, real in evaluation["calibration"] if low <= chance < high],
            row["conversion_rate"],
        )
        if (rate is None) == bool(rates) or (rates and not min(rates) - 1e-4 <= rate <= max(rates) + 1e-4):
            return False
    return bool(evaluation["grades"])


def without_tag_sources(definitions: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {key: each for key, each in part.items() if key != TAG_SOURCES} for name, part in definitions.items()}


def as_recorded(now: Mapping[str, Any], then: Mapping[str, Any]) -> Mapping[str, Any]:
    """The YAML's definitions, with no more in them than a model recorded."""
    return now if any(TAG_SOURCES in part for part in then.values()) else without_tag_sources(now)


def config_in_names(config: str, earlier: str, versions: Iterable[str], at_upgrade: Callable[[str], str]) -> str:
    """The hash that names a scorer's versions. `earlier` is that of the definitions without their tags' sources.

    Names from 75e875d hold for the sources as they were at the upgrade. `at_upgrade` gives the hash that is kept
    under a key, which the first time is the present one.
    """
    if earlier == config or not any(earlier in name.split("-") for name in versions):
        return config
    return earlier if at_upgrade(f"leadhive.config.{earlier}") == config else config
