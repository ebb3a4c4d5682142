"""A trained scorer that grades leads in memory, with no server, no Java and no Airflow."""

import logging
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy.special import softmax

from leadhive.compiler.reasons import Value, as_json
from leadhive.config.base import suggest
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
        "%s has no grade bounds yet, so the default ones are used. The scorer's next run stores its own.", folder
    )
    return version, Usage(day=version.metadata.day, bounds=DEFAULT_BOUNDS.in_order)


class PortableScorer:
    def __init__(self, version: Version, usage: Usage) -> None:
        metadata = self._metadata = version.metadata
        self.version: str = version.name
        self._usage, self._model, self._encoder = usage, version.fitted.in_memory, Encoder(metadata.recipe.inputs)
        self._features = [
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
        return list(dict.fromkeys(each.columns[0] for each in self._features))

    def predict(self, rows: Rows, day: date | None = None) -> pd.DataFrame:
        """A row for each lead, with the index of a DataFrame. Days since a date count up to `day`, or today."""
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        values, inputs = self._inputs(rows, day or datetime.now(ZoneInfo(self._usage.timezone)).date())
        margins, contributions = self._model.explain(inputs)
        if classes := self._metadata.definitions["label"].get("classes"):
            chances = softmax(margins, axis=1)
            return pd.DataFrame(
                {"class": np.take(classes, chances.argmax(1)), "probability": _rounded(chances.max(1))}, index
            )
        calibration = self._metadata.recipe.calibration
        scores = _rounded(calibration.probabilities(margins[:, 0]), 1e4 if calibration.of_amount else 1e9)
        values |= {name: [PRIVATE] * len(scores) for name in self._usage.private if name in values}
        grades = np.take(GRADES, (scores[:, None] < self._usage.bounds).sum(axis=1))
        return pd.DataFrame(
            {
                "value" if calibration.of_amount else "probability": scores,
                "grade": grades,
                "reasons": as_json(contributions, values),
            },
            index,
        )

    def _inputs(self, rows: Rows, day: date) -> tuple[dict[str, Sequence[Value]], np.ndarray]:
        is_frame = isinstance(rows, pd.DataFrame)
        if not is_frame and not (isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows)):
            raise LeadhiveError("Give the leads as a DataFrame, or as a list with a dict for each.")
        given = (
            list(rows.columns)
            if isinstance(rows, pd.DataFrame)
            else list(dict.fromkeys(key for row in rows for key in row))
        )
        names = self.match(given) if given or len(rows) else {}
        values: dict[str, Sequence[Value]] = {}
        inputs = np.empty((len(rows), len(self._metadata.recipe.inputs)), order="F")
        for feature in self._features:
            name = names.get(feature.name, "")
            column = rows.get(name, []) if isinstance(rows, pd.DataFrame) else [row.get(name) for row in rows]
            if isinstance(column, pd.Series) and (numbers := feature.numbers(column)) is not None:
                values[feature.name] = numbers.tolist()
                self._encoder.fill(inputs, feature.name, numbers)
            else:
                distinct, places = feature.values(column, day)
                values[feature.name] = distinct if places is None else np.array(distinct, object)[places].tolist()
                self._encoder.fill(inputs, feature.name, distinct, places)
        return values, inputs

    def match(self, given: Sequence[str]) -> dict[str, str]:
        """The column of each feature. `Total Visits` is total_visits, as in a loaded file."""
        found, missing = {}, []
        for feature in self._features:
            exact = [name for wanted in feature.columns for name in given if name == wanted]
            alike = exact or [
                name for wanted in feature.columns for name in given if _loosely(name) == _loosely(wanted)
            ]
            if len(alike) > 1 and _loosely(alike[0]) == _loosely(alike[1]):
                raise LeadhiveError(f"Both {alike[0]!r} and {alike[1]!r} could be {feature.columns[0]}. Keep one.")
            if alike:
                found[feature.name] = alike[0]
            else:
                missing.append(feature.columns[0])
        if missing:
            unused = [str(name) for name in given if name not in found.values()]
            advice = suggest(missing[0], unused) if unused else ""
            hint = advice if advice.startswith("Did") else "An unknown value can be left empty."
            raise LeadhiveError(f"The leads lack {', '.join(dict.fromkeys(missing))}, which the model reads. {hint}")
        return found

    def unreadable(self, rows: pd.DataFrame) -> dict[str, str]:
        """By feature, a text that was given for a number or a date, and is none."""
        names, found = self.match(list(rows.columns)), {}
        for feature in (each for each in self._features if each.is_number):
            texts = (each for each in rows[names[feature.name]].unique() if isinstance(each, str) and each.strip())
            declared = {each.lower() for each in feature.feature.missing}
            if text := next(
                (each for each in texts if each.lower() not in declared and feature.value(each, date.max) is None), None
            ):
                found[feature.name] = text
        return found

    @property
    def text_columns(self) -> list[str]:
        """The features whose values a file's reader must not take for numbers or truths."""
        textual = (each for each in self._features if not each.is_number or each.feature.contains_any)
        return [each.name for each in textual if each.kind in (None, "string", "varchar", "char")]


@lru_cache(maxsize=4096)
def _loosely(name: object) -> str:
    return loosely(str(name))


def _rounded(scores: np.ndarray, steps: float = 1e9) -> np.ndarray:
    """As sql/models/probabilities.sql does."""
    return np.asarray(np.floor(scores * steps + 0.5) / steps)
