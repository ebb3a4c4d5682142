"""Generated trees, with rows on and beside every threshold."""

import json
import math

import numpy as np
import pyarrow as pa
import pytest
import xgboost

from leadhive.compiler import read_model, to_sql
from tests.compiler.kinds import assert_close, by_id, file_of

LARGEST = float(np.finfo(np.float32).max)
AWKWARD = [0.0, -0.0, 1e-45, -1e-45, 0.1, -0.1, 1.0, 2.0**24 + 2, -999.0, LARGEST, -LARGEST, math.inf, -math.inf]
# Close enough in size for Spark to compare them as whole numbers.
ORDINARY = [0.0, -0.0, *np.float32([0.1, -0.1, 0.53, -1.27, 1, 2**24 + 2, -999]).tolist()]
CODES = [*range(7), 31, 32, 1000, 2.5, -1, -0.5, 2**24, 1e30, math.inf, math.nan, -999]


def generated(seed):
    """Float32 numbers of any size, and ones with two decimals."""
    chance = np.random.default_rng(seed)
    any_bits = chance.integers(0, 2**32, 8, np.uint32).view(np.float32)
    return [*any_bits[np.isfinite(any_bits)].tolist(), *chance.normal(size=8).round(2).astype(np.float32).tolist()]


def booster_with(chosen, chance):
    """Trained trees whose thresholds and ways for missing values are then replaced."""
    rows = np.column_stack([chance.normal(size=(300, 2)), chance.integers(0, 6, 300)])
    matrix = xgboost.DMatrix(rows, chance.normal(size=300), feature_types=list("qqc"), enable_categorical=True)
    document = json.loads(file_of(xgboost.train({"max_depth": 3, "eta": 1}, matrix, 20)))
    unused = [(threshold, missing_left) for threshold in chosen for missing_left in (0, 1)]
    for tree in document["learner"]["gradient_booster"]["model"]["trees"]:
        for node, left in enumerate(tree["left_children"]):
            if left != -1:
                tree["default_left"][node] = int(chance.integers(2))
                if not tree["split_type"][node]:
                    unused.append(unused.pop(0))
                    tree["split_conditions"][node], tree["default_left"][node] = unused[-1]
    return json.dumps(document).encode()


def around(chosen):
    """Each float32, its neighbours, the midpoints at which rounding turns, and the doubles next to all of those."""
    far = [2.0**128 - 2.0**103, 1e300, -1e300, math.inf, -math.inf]
    with np.errstate(over="ignore", invalid="ignore"):
        on = np.array(chosen, np.float32)
        below, above = (np.nextafter(on, np.float32(side)).astype(float) for side in (-np.inf, np.inf))
        points = np.concatenate([below, (below + on) / 2, on, (above + on) / 2, above, far])
        return np.concatenate([points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf), [np.nan] * 20])


def case(given, chosen, missing):
    chance = np.random.default_rng(4)
    content, values = booster_with(chosen, chance), np.tile(around(chosen), 8)
    rows = np.column_stack([values, chance.permutation(values), chance.choice(CODES, len(values))])
    # Half of the missing values are NULL, and half are NaN.
    columns = {
        f"f{at}": pa.array(each, mask=np.isnan(each) & (chance.random(len(each)) < 0.5))
        for at, each in enumerate(rows.T)
    }
    table = given("leads", {"id": list(range(len(rows))), **columns})
    with np.errstate(over="ignore"):
        native = xgboost.Booster(model_file=bytearray(content)).inplace_predict(
            rows.astype(np.float32), missing=missing
        )
    return read_model(content, missing=missing), table, native


@pytest.mark.parametrize(
    ("chosen", "missing"),
    [
        pytest.param(AWKWARD + generated(0), math.nan, id="awkward"),
        pytest.param(AWKWARD + generated(1), -999.0, id="marker"),
        pytest.param(ORDINARY, -999.0, id="ordinary"),
        pytest.param([0.0, 1e-45, -1e-45, 1e-38], math.nan, id="tiny", marks=pytest.mark.full),
        *(pytest.param(generated(seed), math.nan, id=f"seed {seed}", marks=pytest.mark.full) for seed in range(2, 8)),
    ],
)
def test_every_scorer_takes_xgboosts_branches(given, score, chosen, missing):
    model, table, native = case(given, chosen, missing)
    assert_close(score(model, table), native)


@pytest.mark.parametrize("missing", [math.nan, 0.0])
def test_a_compiled_select_takes_them_with_the_servers_own_settings(warehouse, given, missing):
    model, table, native = case(given, AWKWARD, missing)
    query = to_sql(model, table, "id")
    assert_close(by_id(warehouse, query), native)
    assert_close(by_id(warehouse, f"SELECT * FROM {warehouse.scratch(query)}"), native)
