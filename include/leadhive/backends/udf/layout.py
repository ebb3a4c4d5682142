"""Trees as the file that Forest.java reads.

A row becomes unsigned 32-bit keys that sort as their float32 values do: two for each input, with a missing value
lowest and then highest, and a 0 or 1 for each list of categories.

From its highest bit, a node holds the index of its left child, 2^32 less the key of its threshold, and the index of
the key to read. Adding that key to the middle part carries into the child's index exactly if the row goes right, so a
step is one addition and one shift. A leaf leads to itself. All is big-endian, and each array starts with its length.
"""

import struct
from collections.abc import Sequence

from leadhive.compiler.model import Node, Split, depth, splits
from leadhive.errors import LeadhiveError

_NODE = struct.Struct(">Qd")
_KEYS = 2**32

Listed = tuple[int, bool, frozenset[int]]


def forest_file(roots: Sequence[Node], inputs: Sequence[int]) -> bytes:
    """`inputs` are the model's inputs that the function is given, in order."""
    argument = {position: index for index, position in enumerate(inputs)}
    every_split = [split for root in roots for split in splits(root)]
    lists: dict[Listed, int] = {}
    for split in every_split:
        if split.categories is not None:
            lists.setdefault((split.input, split.missing_left, split.categories), 2 * len(inputs) + len(lists))
    key_bits, node_count = (2 * len(inputs) + len(lists)).bit_length(), 2 * len(every_split) + len(roots)
    if node_count > 2 ** (32 - key_bits):
        raise LeadhiveError(
            f"With {len(inputs):,} inputs and {len(lists):,} lists of categories, the udf backend takes up to "
            f"{2 ** (32 - key_bits):,} nodes. The model has {node_count:,}: use sql or transform."
        )

    def packed(node: Node, index: int, left_child: int) -> bytes:
        if not isinstance(node, Split):
            return _NODE.pack(index << 32 << key_bits, node.value)
        if node.categories is None:
            threshold, key = _key(node.threshold), 2 * argument[node.input] + (not node.missing_left)
        else:
            threshold, key = 1, lists[node.input, node.missing_left, node.categories]
        return _NODE.pack((left_child << 32 | _KEYS - threshold) << key_bits | key, 0)

    # The deepest first, so that each level is walked by a leading run of the trees.
    trees = sorted(((depth(root), root) for root in roots), key=lambda tree: -tree[0])
    # Level by level through all trees, which keeps the most used nodes together.
    queue, nodes = [root for _, root in trees], []
    for index, node in enumerate(queue):
        nodes.append(packed(node, index, len(queue)))
        queue += [node.left, node.right] if isinstance(node, Split) else []
    return b"".join(
        [
            struct.pack(">4i", len(inputs), key_bits, len(trees), len(nodes)),
            *nodes,
            _ints([sum(levels > level for levels, _ in trees) for level in range(trees[0][0])]),
            _ints([argument[position] for position, _, _ in lists]),
            _ints([not missing_left for _, missing_left, _ in lists]),
            *(_ints(sorted(codes)) for _, _, codes in lists),
        ]
    )


def _key(number: float) -> int:
    bits = int.from_bytes(struct.pack(">f", number + 0.0))
    return _KEYS - 1 - bits if bits >> 31 else bits + _KEYS // 2


def _ints(values: Sequence[int]) -> bytes:
    return struct.pack(f">{len(values) + 1}i", len(values), *values)
