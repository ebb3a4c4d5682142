"""The same columns and numbers in forms that Spark is quicker with, and that are exact only there."""

import math
from collections import defaultdict
from decimal import Decimal
from functools import cached_property
from typing import TypeGuard

from leadhive.compiler.columns import Columns, Question, number
from leadhive.compiler.model import Model, Node, Split, depth, splits
from leadhive.templating.quoting import double

_BEYOND_ALL = 2**62
_MASK_BITS = 64
# An array takes about as long to plan as this many splits.
_TABLE_SIZE = 3


class SparkColumns(Columns):
    """Spark compares two BIGINTs in one instruction, and two DOUBLEs in several, because it orders NaN.

    So a value is rounded to float32, multiplied by a power of two that makes all its thresholds whole, and floored.
    """

    @cached_property
    def _scales(self) -> dict[int, int | None]:
        thresholds = defaultdict(set)
        for split in (split for tree in self.model.trees for split in splits(tree.root) if split.categories is None):
            thresholds[split.input].add(split.threshold)
        return {position: _scale(found) for position, found in thresholds.items()}

    def compare(self, split: Split) -> Question:
        if self.model.compares_doubles or not (scale := self._scales[split.input]):
            return super().compare(split)
        name = f"lh_{'low' if split.missing_left else 'high'}{split.input}"
        if name not in self.prepared:
            self.prepared[name] = _whole(number(self.model, split.input), scale, missing_lowest=split.missing_left)
        return f"{name} < {int(split.threshold * scale)}L", split.left, split.right

    def at_once(self, root: Node) -> str | None:
        """A search over a digit becomes an array, which is read only if a mask says that the entry is not zero."""
        if not _is_table(root, self.model):
            return None
        digit = self.name("digit", root.input)
        values = [_leaf_at(root, at) for at in range(self.model.digits[root.input].radix)]
        mask = sum(1 << at for at, value in enumerate(values) if value)
        signed = int.from_bytes(mask.to_bytes(_MASK_BITS // 8), signed=True)
        # As text, it is one literal to plan instead of one for each entry.
        array = f"CAST(SPLIT('{','.join(repr(value or 0) for value in values)}', ',') AS ARRAY<DOUBLE>)"
        return f"IF(SHIFTRIGHT({signed}L, {digit}) & 1L = 0L, 0D, COALESCE({array}[{digit}], 0D))"

    def size(self, root: Node) -> int:
        return _TABLE_SIZE if _is_table(root, self.model) else super().size(root)

    def leaf(self, value: float) -> str:
        """Without a decimal point, after which Spark's lexer takes a slow path for every digit."""
        is_negative, digits, exponent = Decimal(repr(value)).as_tuple()
        return f"{'-' * is_negative}{''.join(map(str, digits))}E{exponent}D"


def _scale(thresholds: set[float]) -> int | None:
    """None if they are too far apart in size for a BIGINT."""
    if not all(map(math.isfinite, thresholds)):
        return None
    scale = max(threshold.as_integer_ratio()[1] for threshold in thresholds)
    return scale if max(map(abs, thresholds)) * scale < _BEYOND_ALL else None


def _whole(value: str, scale: int, *, missing_lowest: bool) -> str:
    scaled = f"CAST(CAST({value} AS FLOAT) AS DOUBLE) * {double(scale)}"
    # LEAST passes over NULL and takes NaN as the greatest, so a missing value is highest until the sign is turned.
    highest, sign = double(_BEYOND_ALL), "-" * missing_lowest
    bounded = f"{sign}GREATEST(LEAST({sign}{scaled}, {highest}), -{highest})"
    # Never NULL, but Spark would test for that at every node.
    return f"COALESCE(FLOOR({bounded}), 0L)"


def _is_table(node: Node, model: Model) -> TypeGuard[Split]:
    """A tree that starts with a digit asks about nothing else."""
    if not isinstance(node, Split) or node.input not in model.digits:
        return False
    return model.digits[node.input].radix <= _MASK_BITS and depth(node) > 1


def _leaf_at(node: Node, digit: int) -> float:
    while isinstance(node, Split):
        node = node.left if digit < node.threshold else node.right
    return node.value
