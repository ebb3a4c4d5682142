import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from leadhive import paths
from leadhive.cli.compile import build_udf, compile_model
from tests.compiler.kinds import ROWS, as_columns, assert_close, by_id, trained
from tests.support import needs
from tests.support.command import leadhive


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_compile_prints_a_select_that_gives_the_predictions(warehouse, given, tmp_path):
    booster, matrix = trained("classes")
    booster.save_model(tmp_path / "model.ubj")
    columns = as_columns(np.nan_to_num(ROWS, nan=-999))
    table = given("leads", {"lead_id": columns.pop("id"), "age": columns.pop("f0"), **columns})
    options = ["--table", table, "--id", "lead_id", "--missing", "-999", "--column", "f0=age"]
    query = run(compile_model, tmp_path / "model.ubj", *options)
    assert list(warehouse.fetch(query)[0]) == ["id", "prediction_0", "prediction_1", "prediction_2"]
    assert_close(by_id(warehouse, query), booster.predict(matrix))


@pytest.mark.slow
def test_the_jar_holds_only_its_own_classes_for_java_8(tmp_path):
    needs.program("javac")
    with zipfile.ZipFile(run(build_udf, "--out", tmp_path).strip()) as jar:
        assert {name.partition("/")[0] for name in jar.namelist()} == {"leadhive"}
        assert {int.from_bytes(jar.read(name)[6:8]) for name in jar.namelist()} == {52}


@pytest.mark.full
def test_a_wheel_brings_the_jar_to_a_worker_without_java(tmp_path):
    needs.program("javac"), needs.program("mvn")
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--system-certs", "--wheel", "-o", tmp_path, paths.SQL.parent], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    bare = {"PATH": "", "PYTHONPATH": str(tmp_path / "installed"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = leadhive("build-udf", "--out", tmp_path / "out", **bare)
    with zipfile.ZipFile(done.stdout.strip()) as jar:
        assert any(name.endswith("/SumWithReasons.class") for name in jar.namelist())
