"""Reasons: what sql/scoring/reasons.sql needs, and the very same JSON for rows that are in memory."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

EACH_WAY = 3

Value = float | str | None


@dataclass(frozen=True)
class Explained:
    name: str
    # The model's inputs whose contributions add up to this feature's.
    inputs: tuple[str, ...]
    # The column with the value to show: a STRING if it `is_text`, else a DOUBLE.
    value_column: str
    is_text: bool = False


def variables_of(features: Sequence[Explained], contributions: Sequence[str]) -> dict[str, object]:
    """Those of reasons.sql that say what to show."""
    return {
        "contributions": contributions,
        "json_names": [json.dumps(feature.name, ensure_ascii=False) for feature in features],
        "shown": [feature.value_column for feature in features],
        "texts": [position for position, feature in enumerate(features) if feature.is_text],
        "control_characters": {chr(code): json.dumps(chr(code)).strip('"') for code in range(32)},
    }


def as_json(contributions: np.ndarray, values: Mapping[str, Sequence[Value]]) -> list[str]:
    """`values` has each feature's column, in the order of the contributions."""
    names, columns = [json.dumps(name, ensure_ascii=False) for name in values], list(values.values())
    millionths = np.floor(contributions.clip(-1e9, 1e9) * 1e6 + 0.5)
    texts = []
    for row, order in enumerate(millionths.argsort(axis=1, kind="stable").tolist()):
        sizes = millionths[row].tolist()
        chosen = [at for at in order[:EACH_WAY] if sizes[at] < 0] + [at for at in order[-EACH_WAY:] if sizes[at] > 0]
        reasons = (
            f'{{"feature":{names[at]},"value":{spelled(columns[at][row])},"contribution":{spelled(sizes[at] / 1e6)}}}'
            for _, _, at in sorted((-abs(sizes[at]), sizes[at] > 0, at) for at in chosen)
        )
        texts.append(f"[{','.join(reasons)}]")
    return texts


def spelled(value: Value) -> str:
    """A number is spelled as Java does, which the servers use."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if value is None or not math.isfinite(value):
        return "null"
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = np.format_float_scientific(value, trim="0").split("e")
    return f"{digits}E{int(exponent)}"
