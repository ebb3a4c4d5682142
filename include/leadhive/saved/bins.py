"""Sorts a column's values into a few bins, for leak detection and drift."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pydantic import BaseModel

from leadhive.saved.encoding import Categories

_EMPTY_BIN_SHARE = 1e-4


class Bins(BaseModel):
    """NULL is bin -1. The last bin takes what is above every edge, or in no listed category."""

    edges: list[float] = []
    categories: list[str] = []
    shares: dict[int, float] = {}

    def of(self, column: pd.Series) -> np.ndarray:
        if pd.api.types.is_numeric_dtype(column):
            bins = np.searchsorted(self.edges, column, side="left")
        else:
            bins = Categories(self.categories).places(column)
        return np.where(column.isna(), -1, bins)

    def counted(self, column: pd.Series, weights: np.ndarray) -> "Bins":
        shares = pd.Series(weights).groupby(self.of(column)).sum() / weights.sum()
        return self.model_copy(update={"shares": shares.to_dict()})

    def edge_below(self, share: float) -> float:
        """The highest edge that has at least this share above it, or else 0."""
        above = (sum(each for bin_, each in self.shares.items() if bin_ > place) for place in range(len(self.edges)))
        return max((edge for edge, found in zip(self.edges, above, strict=True) if found >= share), default=0.0)

    def psi(self, counts: Mapping[int, int]) -> float:
        """The population stability index of `counts` against the stored shares."""
        total, index = sum(counts.values()), 0.0
        for bin_ in sorted(self.shares.keys() | counts.keys()):
            before = max(self.shares.get(bin_, 0), _EMPTY_BIN_SHARE)
            now = max(counts.get(bin_, 0) / total, _EMPTY_BIN_SHARE)
            index += (now - before) * float(np.log(now / before))
        return index


def fit_bins(column: pd.Series, weights: np.ndarray, most: int) -> Bins:
    known = column.notna().to_numpy()
    if not known.any():
        bins = Bins()
    elif pd.api.types.is_numeric_dtype(column):
        bins = Bins(edges=_edges(column.to_numpy()[known], weights[known], most))
    else:
        counts = column.dropna().astype(str).str.lower().value_counts()
        bins = Bins(categories=[text for _, text in sorted((-count, text) for text, count in counts.items())[:most]])
    return bins.counted(column, weights)


def _edges(values: np.ndarray, weights: np.ndarray, most: int) -> list[float]:
    """Quantiles. A value that takes several gets a bin of its own, or a move from it to lower ones would not show."""
    quantiles = np.quantile(values, np.arange(1, most) / most, weights=weights, method="inverted_cdf")
    edges, taken = np.unique(quantiles, return_counts=True)
    below = [values[values < edge].max() for edge in edges[taken > 1] if edge > values.min()]
    return sorted(map(float, {*edges, *below}))
