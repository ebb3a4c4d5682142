"""Lets a model that compares doubles run where only float32 is compared: each value is first replaced by its bin."""

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leadhive.compiler.model import NEAR_ZERO, Model, Node, Split, splits


class Binning(NamedTuple):
    edges: list[float]
    # What stands for a number, by how many of the edges it reaches. NaN is missing.
    values: list[float]

    def of(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), np.nan, np.take(self.values, np.searchsorted(self.edges, numbers, "right")))


def binned(model: Model) -> tuple[Model, dict[int, Binning]]:
    """The same trees over bins, and each input's binning. A model that compares float32 needs none."""
    if not model.compares_doubles:
        return model, {}
    thresholds, codes = defaultdict(set), defaultdict(set)  # type: ignore[var-annotated]
    for split in (split for tree in model.trees for split in splits(tree.root)):
        if split.categories is None:
            thresholds[split.input].add(split.threshold)
        else:
            codes[split.input].update(split.categories)
    binnings = {at: _of_numbers(found, at in model.zero_is_missing) for at, found in thresholds.items()}
    binnings |= {at: _of_codes(found) for at, found in codes.items()}

    def over_bins(node: Node) -> Node:
        if not isinstance(node, Split):
            return node
        threshold = float(bisect_left(binnings[node.input].edges, node.threshold) + 1)
        return replace(node, threshold=threshold, left=over_bins(node.left), right=over_bins(node.right))

    trees = tuple(replace(tree, root=over_bins(tree.root)) for tree in model.trees)
    return replace(model, trees=trees, compares_doubles=False, zero_is_missing=frozenset()), binnings


def _of_numbers(thresholds: set[float], zero_is_missing: bool) -> Binning:
    around_zero = {-NEAR_ZERO, math.nextafter(NEAR_ZERO, 1)} if zero_is_missing else set()
    edges = sorted((thresholds | around_zero) - {math.inf})
    starts = enumerate([-math.inf, *edges])
    return Binning(edges, [math.nan if zero_is_missing and abs(start) <= NEAR_ZERO else bin_ for bin_, start in starts])


def _of_codes(codes: set[int]) -> Binning:
    """A code's decimals are cut off, so all above -1 and below 1 is 0."""
    starts = {code + 1.0: -1.0 for code in codes} | {code or math.nextafter(-1, 0): float(code) for code in codes}
    return Binning(sorted(starts), [-1.0, *(starts[edge] for edge in sorted(starts))])
