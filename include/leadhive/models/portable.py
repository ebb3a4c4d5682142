"""A trained scorer that grades leads in memory, with no server, no Java and no Airflow."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy.special import softmax

from leadhive.compiler.reasons import Value, as_json
from leadhive.config.base import suggest
from leadhive.config.days import parse_day
from leadhive.config.scorers import DEFAULT_BOUNDS, GRADES
from leadhive.errors import LeadhiveError
from leadhive.files.names import loosely
from leadhive.models.encoding import Encoder
from leadhive.models.folder import METADATA_FILE, USAGE_FILE, Usage, features_of, read_usage, read_version
from leadhive.models.raw_values import RawFeature
from leadhive.models.versions import Version
from leadhive.models.wording import PRIVATE

log = logging.getLogger(__name__)

Rows: TypeAlias = pd.DataFrame | Sequence[Mapping[str, Any]]


def read_folder(folder: Path | str) -> tuple[Version, Usage]:
    folder = Path(folder)

    def read(file: str) -> bytes:
        try:
            return (folder / file).read_bytes()
        except OSError as error:
            advice = " Name a version's folder, or one from `leadhive score --save`." * (file == METADATA_FILE)
            raise LeadhiveError(f"{folder / file} cannot be read: {error.strerror}.{advice}") from None

    version = read_version(read, str(folder))
    if (folder / USAGE_FILE).exists():
        return version, read_usage(read(USAGE_FILE), str(folder))
    log.warning(
        "%s lacks its grade bounds and column types until it next scores a day. The default bounds are used.", folder
    )
    profiles = version.metadata.profiles.items()
    truths = [
        name for name, found in profiles if found.category_shares and found.category_shares.keys() <= {"true", "false"}
    ]
    return version, Usage(
        day=version.metadata.day, bounds=DEFAULT_BOUNDS.in_order, kinds=dict.fromkeys(truths, "boolean")
    )


class PortableScorer:
    def __init__(self, version: Version, usage: Usage) -> None:
        metadata = self._metadata = version.metadata
        self.version: str = version.name
        self._usage, self._model, self._encoder = usage, version.fitted.in_memory, Encoder(metadata.recipe.inputs)
        self.features = [
            RawFeature(
                name,
                feature,
                metadata.types[name] == "number",
                usage.kinds.get(name),
                name in usage.dated,
                self._encoder.categories.get(name, ()),
            )
            for name, feature in features_of(metadata).items()
        ]
        if usage.overrides:
            log.warning("The overrides of %s are SQL, so only the model's own grades are given.", metadata.scorer)

    @property
    def columns(self) -> list[str]:
        """Those that a lead must have."""
        return list(dict.fromkeys(each.columns[0] for each in self.features))

    def predict(self, rows: Rows, day: date | str | None = None) -> pd.DataFrame:
        """A row for each lead, with the index of a DataFrame. Days since a date count up to `day`, or today."""
        today = datetime.now(ZoneInfo(self._usage.timezone)).date()
        values, inputs, doubts = self._inputs(rows, parse_day(str(day)[:10]) if day else today)
        for doubt in doubts:
            log.warning("%s", doubt)
        results = pd.DataFrame(self._results(values, inputs), rows.index if isinstance(rows, pd.DataFrame) else None)
        results.attrs["warnings"] = doubts
        return results

    def _results(self, values: dict[str, Sequence[Value]], inputs: np.ndarray) -> dict[str, Any]:
        margins, contributions = self._model.explain(inputs)
        if classes := self._metadata.definitions["label"].get("classes"):
            chances = softmax(margins, axis=1)
            return {"class": np.take(classes, chances.argmax(1)), "probability": _rounded(chances.max(1))}
        calibration = self._metadata.recipe.calibration
        scores = _rounded(calibration.probabilities(margins[:, 0]), 1e4 if calibration.of_amount else 1e9)
        values |= {name: [PRIVATE] * len(scores) for name in self._usage.private if name in values}
        grades = np.take(GRADES, (scores[:, None] < self._usage.bounds).sum(axis=1))
        return {
            "value" if calibration.of_amount else "probability": scores,
            "grade": grades,
            "reasons": as_json(contributions, values),
        }

    def _inputs(self, rows: Rows, day: date) -> tuple[dict[str, Sequence[Value]], np.ndarray, list[str]]:
        """Each feature's values, the model's inputs, and a warning for each feature that has a doubtful value."""
        values: dict[str, Sequence[Value]] = {}
        columns, doubts = self._columns(rows), []
        inputs = np.empty((len(rows), len(self._metadata.recipe.inputs)), order="F")
        for feature, column in zip(self.features, columns, strict=True):
            if isinstance(column, pd.Series) and (numbers := feature.numbers(column)) is not None:
                values[feature.name] = numbers.tolist()
                self._encoder.fill(inputs, feature.name, numbers)
                continue
            given, places = feature.distinct(column)
            found = [feature.value(each, day) for each in given]
            values[feature.name] = found if places is None else np.array(found, object)[places].tolist()
            self._encoder.fill(inputs, feature.name, found, places)
            if doubt := next(filter(None, map(feature.doubt, given, found)), None):
                doubts.append(
                    f"{feature.columns[0]} has a value that cannot be read."
                    if feature.name in self._usage.private
                    else doubt
                )
        return values, inputs, doubts

    def _columns(self, rows: Rows) -> list[Any]:
        if isinstance(rows, pd.DataFrame):
            return [rows[name] for name in self.match(tuple(rows.columns)).values()]
        if not (isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows)):
            raise LeadhiveError("Give the leads as a DataFrame, or as a list with a dict for each.")
        matched = cache(self.match)
        names = [matched(tuple(row)) for row in rows]
        return [[row[own[each.name]] for row, own in zip(rows, names, strict=True)] for each in self.features]

    def match(self, given: Sequence[str]) -> dict[str, str]:
        """The column of each feature. `Total Visits` is total_visits, as in a loaded file."""
        found, missing, spellings = {}, [], defaultdict(list)
        for name in given:
            spellings[_loosely(name)].append(name)
        for feature in self.features:
            alike = next(filter(None, (spellings[_loosely(wanted)] for wanted in feature.columns)), [])
            alike = [name for name in alike if name in feature.columns] or alike
            if len(alike) > 1:
                raise LeadhiveError(f"Both {alike[0]!r} and {alike[1]!r} could be {feature.columns[0]}. Keep one.")
            if alike:
                found[feature.name] = alike[0]
            else:
                missing.append(feature.columns[0])
        if missing:
            advice = suggest(missing[0], (str(name) for name in given if name not in found.values()))
            hint = advice if advice.startswith("Did") else "An unknown value can be left empty."
            raise LeadhiveError(f"The leads lack {', '.join(dict.fromkeys(missing))}, which the model reads. {hint}")
        return found


@lru_cache(maxsize=4096)
def _loosely(name: object) -> str:
    return loosely(str(name))


def _rounded(scores: np.ndarray, steps: float = 1e9) -> np.ndarray:
    """As sql/models/probabilities.sql does."""
    return np.asarray(np.floor(scores * steps + 0.5) / steps)
