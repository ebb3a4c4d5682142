"""The largest model that is read. Anything past these is refused before any work is done on it."""

from leadhive.errors import LeadhiveError

FILE_BYTES = 256 * 2**20
# The parsers of both engines recurse once for each level of a tree.
TREE_DEPTH = 40
INPUTS = 1_000_000
OUTPUTS = 1_000
# Not a limit on the model: Hive plans in time that grows with the square of this, so larger ones are split.
# A model of the default settings fits.
SPLITS_PER_STATEMENT = 10_000


def check_size(inputs: int, outputs: int) -> None:
    if inputs > INPUTS or outputs > OUTPUTS:
        raise LeadhiveError(
            f"The model has {inputs:,} inputs and {outputs:,} outputs. The limits are {INPUTS:,} and {OUTPUTS:,}."
        )


def check_level(level: int) -> None:
    """`level` is that of a split, with 0 for the root."""
    if level >= TREE_DEPTH:
        raise LeadhiveError(f"A tree is deeper than {TREE_DEPTH} levels, which is the limit.")
