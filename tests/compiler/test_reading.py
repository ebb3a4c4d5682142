import gzip
import json
import math
import pickle
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

from leadhive.compiler import limits, logistic_model, read_model, to_sql
from leadhive.compiler.float32 import boundary, rounded
from leadhive.errors import LeadhiveError
from tests.compiler.kinds import ROWS, file_of, trained
from tests.compiler.test_statement import SAVED

DUMP = {"objective": "binary:logistic", "base_score": 0.5}


def changed(**tree):
    document = json.loads(file_of(trained("binary:logistic")[0]))
    first = document["learner"]["gradient_booster"]["model"]["trees"][0]
    for key, value in tree.items():
        first[key][0] = value
    return json.dumps(document).encode()


def chain(levels, **split):
    node = {"nodeid": 1, "leaf": 0.5}
    for _ in range(levels):
        branches = {"yes": 1, "no": 2, "missing": 1, "children": [node, {"nodeid": 2, "leaf": 1}]}
        node = {"nodeid": 1, "split": "a", "split_condition": 1, **branches, **split}
    return json.dumps({key: value for key, value in node.items() if value is not None}).encode()


def of_two_targets(**params):
    label = np.ones(len(ROWS)) if "objective" in params else np.ones((len(ROWS), 2))
    return file_of(xgboost.train(params, xgboost.DMatrix(ROWS, label), 1))


@given(st.floats(width=32, allow_nan=False).filter(lambda threshold: threshold != -math.inf))
def test_the_boundary_is_the_first_double_that_rounds_to_the_threshold(threshold):
    edge = boundary(threshold)
    assert rounded(math.nextafter(edge, -math.inf)) < threshold <= rounded(edge)


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (pickle.dumps({"a": 1}), {}, "is a pickle"),
        (b"binf" + bytes(200), {}, "old binary format"),
        (b"booster[0]:\n0:leaf=1", {}, "text dump"),
        (b"tree\nversion=v4", {}, "it ends before its last tree"),
        (gzip.compress(b"{}"), {}, "compressed"),
        (b" ", {}, "it is empty"),
        (b'{"a": 1}', {}, "it lacks 'learner'"),
        (b"[" * 100_000, {}, "damaged"),
        (changed(left_children=0), {}, "do not form a tree"),
        (changed(split_indices=4), {}, "an input that the model does not have"),
        (changed().replace(b"binary:logistic", b"my:own"), {}, "objective my:own is not supported"),
        (changed(), DUMP, "Only a dump takes"),
        (changed(), {"columns": {"age": "years"}}, "no feature age"),
        (changed(), {"columns": {"f0": "F3"}}, "Two features would read the column f3"),
        (of_two_targets(multi_strategy="multi_output_tree"), {}, "multi_output_tree"),
        (of_two_targets(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]), {}, "Several quantiles"),
        (chain(1), {}, "give both"),
        (chain(1), DUMP | {"base_score": 1}, "between 0 and 1"),
        (chain(1), DUMP | {"objective": "multi:softprob"}, "a base score for each class"),
        (chain(1, split_condition=None), DUMP, "leaves out the threshold of a"),
        (chain(1, missing=7), DUMP, "not its two children"),
        (chain(limits.TREE_DEPTH + 1), DUMP, "deeper than 40"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_compiled_is_refused_by_name(content, options, cause):
    with pytest.raises(LeadhiveError, match=cause):
        read_model(content, **options)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    (tmp_path / "model.json").write_bytes(changed() + b" " * 2**20)
    with pytest.raises(LeadhiveError, match=r"model\.json is larger than 1 MiB"):
        read_model(tmp_path / "model.json")


def test_a_large_json_list_is_refused_without_being_parsed():
    content = b"[" + b"[]," * 10**7 + b"[]]"
    tracemalloc.start()
    try:
        with pytest.raises(LeadhiveError, match="does not start as one does"):
            read_model(content)
        assert tracemalloc.get_traced_memory()[1] < len(content)
    finally:
        tracemalloc.stop()


def test_category_names_that_were_saved_cut_short_are_refused():
    document = json.loads((SAVED[-1] / "raw.json").read_bytes()) | {"version": [3, 3, 0]}
    with pytest.raises(LeadhiveError, match="categories of channel are not all ASCII"):
        read_model(json.dumps(document).encode())


def test_a_constant_input_cannot_be_scaled():
    with pytest.raises(LeadhiveError, match="scale of b is 0"):
        logistic_model(["a", "b"], [1, 1], 0, scale=[1, 0])


@settings(max_examples=300)
@given(st.sampled_from(["dart.ubj", "raw.json", "linear.json"]), st.integers(0, 10**6), st.binary(max_size=2))
def test_a_damaged_file_compiles_or_is_refused_without_a_traceback(name, at, damage):
    content = (SAVED[-1] / name).read_bytes()
    at %= len(content)
    with suppress(LeadhiveError):
        assert to_sql(read_model(content[:at] + damage + content[at + len(damage) :]), "t", "id").startswith("SELECT")
    with pytest.raises(LeadhiveError):
        read_model(content[:at])


def test_every_layout_of_a_dump_is_read_alike():
    trees = trained("binary:logistic")[0].get_dump(dump_format="json")
    layouts = ["\n".join(trees), f"[{','.join(trees)}]", "\r\n".join(json.dumps(json.loads(tree)) for tree in trees)]
    assert len({to_sql(read_model(layout.encode(), **DUMP), "t", "id") for layout in layouts}) == 1


def test_the_compiler_imports_no_server_and_no_xgboost():
    script = "import sys, leadhive.compiler; print(*{'airflow', 'pyhive', 'xgboost'} & set(sys.modules), end='')"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""
