"""LightGBM and scikit-learn against their own predictions."""

import json

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, softmax

from leadhive.backends import Explained, Feature, reasons, udf_scores
from leadhive.compiler import read_model, to_sql
from leadhive.compiler.in_memory import InMemory
from leadhive.compiler.reasons import as_json
from leadhive.warehouse.writing import read
from tests.compiler import libraries
from tests.compiler.kinds import assert_close, by_id
from tests.support import needs

LINKS = {
    "identity": lambda margins: margins,
    "sigmoid": expit,
    "exp": np.exp,
    "softmax": lambda margins: softmax(margins, 1),
}
DAILY = ("lightgbm with zero as missing", "histograms")
KINDS = [pytest.param(kind, marks=() if kind in DAILY else pytest.mark.full) for kind in libraries.KINDS]


def case(kind, given):
    fitted, trained_on = libraries.KINDS[kind]()
    rows = libraries.hard_rows(fitted, trained_on)
    # Half of the missing numbers are NULL, and half are NaN.
    columns = {
        name: pa.array(rows[name].to_numpy(), mask=(rows[name].isna() & (rows.index % 2 == 0)).to_numpy())
        for name in libraries.NUMBERS
    }
    texts = {"kind": pa.array(rows["kind"].astype(object), from_pandas=True)} if "kind" in rows else {}
    table = given("leads", {"id": list(rows.index), **columns, **texts})
    return read_model(libraries.file_of(fitted)), table, rows, libraries.native(fitted, rows)


@pytest.mark.parametrize("kind", KINDS)
def test_every_backend_takes_the_librarys_branches(given, score, kind):
    model, table, _, native = case(kind, given)
    assert_close(LINKS[model.link](score(model, table)), native)


@pytest.mark.hive_is_full
@pytest.mark.parametrize("kind", libraries.KINDS)
def test_a_compiled_select_gives_the_librarys_predictions(warehouse, given, kind):
    model, table, _, native = case(kind, given)
    assert_close(by_id(warehouse, f"SELECT * FROM {warehouse.scratch(to_sql(model, table, 'id'))}"), native)


@pytest.mark.template("scoring/reasons.sql")
@pytest.mark.parametrize("kind", [DAILY[0], pytest.param("extra trees", marks=pytest.mark.full)])
def test_reasons_are_the_same_in_every_way_and_add_up_to_the_prediction(warehouse, given, storage, kind):
    needs.program("javac")
    model, table, rows, native = case(kind, given)
    margins, added = InMemory(model, range(3)).explain(rows.to_numpy())
    assert_close(LINKS[model.link](margins), native)
    assert np.ptp(margins[:, 0] - added.sum(axis=1)) < 1e-9
    in_memory = [json.loads(text) for text in as_json(added, rows.to_dict("list"))]
    by_sql = reasons(warehouse, model, table, [Explained(name, (name,), name) for name in rows])
    by_udf = udf_scores(
        warehouse,
        model,
        read(warehouse, table, {}),
        ["id"],
        storage,
        [Feature(name, {name: ()}) for name in rows],
        -np.inf,
    )
    for query in (by_sql, by_udf):
        found = sorted(warehouse.fetch(read(warehouse, warehouse.scratch(query), {})), key=lambda row: row["id"])
        assert [json.loads(row["reasons"]) for row in found] == in_memory
