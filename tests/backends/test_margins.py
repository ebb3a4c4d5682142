import json
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
import xgboost

from leadhive.backends import margins
from leadhive.compiler import Model, limits, read_model
from leadhive.errors import LeadhiveError
from leadhive.warehouse.storage import at
from tests.compiler.kinds import ROWS, TREE_KINDS, as_columns, assert_close, by_id, file_of, trained
from tests.compiler.test_reading import DUMP, chain
from tests.compiler.test_statement import SAVED
from tests.support import needs
from tests.support.texts import AWKWARD


def side_by_side(models):
    """One model with the outputs of all, so that one statement checks them."""
    base, trees = [], []
    for model in models:
        trees += [replace(tree, output=tree.output + len(base)) for tree in model.trees]
        base += model.base
    return Model(models[0].inputs, "identity", tuple(base), tuple(trees))


def test_every_kind_of_trees_gives_xgboosts_margins(given, score):
    boosters = [trained(kind) for kind in TREE_KINDS]
    model = side_by_side([read_model(file_of(booster)) for booster, _ in boosters])
    native = np.column_stack([booster.predict(matrix, output_margin=True) for booster, matrix in boosters])
    assert_close(score(model, given("leads", as_columns(ROWS))), native)


@pytest.mark.parametrize("backend", ["transform"])
def test_a_linear_model_gives_xgboosts_margins(given, score):
    booster, matrix = trained("linear classes")
    assert_close(score(file_of(booster), given("leads", as_columns(ROWS))), booster.predict(matrix, output_margin=True))


@pytest.mark.parametrize("backend", ["udf", "transform"], indirect=True)
def test_categories_are_read_by_name(given, score):
    expected = json.loads((SAVED[-1] / "expected.json").read_text())
    table = given("leads", {"id": list(range(len(expected["rows"]["spend"]))), **expected["rows"]})
    assert_close(score((SAVED[-1] / "raw.json").read_bytes(), table), expected["predictions"]["raw.json"])


@pytest.mark.parametrize("backend", ["sql", "udf"], indirect=True)
def test_the_deepest_tree_runs(given, score):
    table = given("leads", {"id": [0, 1, 2], "a": [0, 1, None]})
    assert_close(score(read_model(chain(limits.TREE_DEPTH), **DUMP), table), [0.5, 1, 0.5])


def test_kept_columns_come_through_unchanged(warehouse, given, backend, storage):
    ids = [*AWKWARD, "a\tb", "\\N", "", None]
    kept = {"id": ids, "day": [date(2024, 2, 29), None] * 6 + [None], "label": pa.array([1, None] * 6 + [0], "int32")}
    kept["a"] = [0.1] * len(ids)
    model = read_model(chain(1), **DUMP)
    query = margins(warehouse, model, given("leads", kept), keep=list(kept), backend=backend, storage=storage)
    same = " AND ".join(f"scored.{name} <=> leads.{name}" for name in kept)
    joined = f"{warehouse.scratch(query)} AS scored JOIN {warehouse.own('leads')} AS leads ON {same}"
    assert warehouse.fetch(f"SELECT margin FROM {joined}") == [{"margin": 0.5}] * len(ids)


def test_an_empty_table_gives_no_margins(given, score):
    table = given("leads", {"id": pa.array([], "string"), "a": pa.array([], "double")})
    assert len(score(read_model(chain(1), **DUMP), table)) == 0


@pytest.mark.template("scoring/add_resource.sql", "scoring/create_function.sql", "scoring/transform.sql")
def test_one_session_scores_with_several_models(warehouse, given, storage):
    needs.program("javac")
    table = given("leads", as_columns(ROWS))
    for backend, kind in [("udf", "dart"), ("transform", "dart"), ("udf", "reg:gamma")]:
        booster, matrix = trained(kind)
        query = margins(warehouse, file_of(booster), table, keep=["id"], backend=backend, storage=storage)
        assert_close(by_id(warehouse, query), booster.predict(matrix, output_margin=True))


def test_a_large_model_is_split_over_statements(warehouse, given, monkeypatch):
    booster, matrix = trained("classes")
    model = read_model(file_of(booster))
    monkeypatch.setattr(limits, "SPLITS_PER_STATEMENT", model.split_count // 2)
    query = margins(warehouse, model, given("leads", as_columns(ROWS)), keep=["id", "f0"])
    assert query.count("IF(") < model.split_count / 2
    assert_close(by_id(warehouse, query), np.column_stack([ROWS[:, 0], booster.predict(matrix, output_margin=True)]))


@pytest.mark.full
def test_a_thousand_trees_of_depth_six_run(given, score):
    chance = np.random.default_rng(3)
    rows = chance.normal(size=(20_000, 30)).round(2)
    rows[chance.random(rows.shape) < 0.05] = np.nan
    label = np.nansum(rows, axis=1) + chance.logistic(size=len(rows)) * 3 > 0
    booster = xgboost.train({"objective": "binary:logistic", "eta": 0.02}, xgboost.DMatrix(rows, label), 1000)
    assert read_model(file_of(booster)).split_count > 50_000
    found = score(file_of(booster), given("leads", as_columns(rows[:2000])))
    assert 1 / (1 + np.exp(-found[:, 0])) == pytest.approx(booster.predict(xgboost.DMatrix(rows[:2000])), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"backend": "ufd"}, "Did you mean udf"), ({"backend": "udf"}, "needs a folder")],
)
def test_a_backend_that_cannot_run_is_refused(warehouse, options, cause):
    with pytest.raises(LeadhiveError, match=cause):
        margins(warehouse, b"", "leads", keep=["id"], **options)


def test_a_jar_that_cannot_be_built_says_how_to_get_one(warehouse, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(LeadhiveError, match=r"Run `leadhive build-udf`.*javac was not found"):
        margins(warehouse, read_model(chain(1), **DUMP), "leads", keep=["id"], backend="udf", storage=at(str(tmp_path)))
