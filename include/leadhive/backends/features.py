"""What a backend that encodes for itself must know of a feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    # Also the name of its column, which is a STRING if there are `categories`, and else a DOUBLE.
    name: str
    # The model's inputs that are made from it. For a STRING, each has its value for every category, then for any other
    # text, then for NULL.
    inputs: Mapping[str, Sequence[float]]
    categories: Sequence[str] | None = None
