from datetime import date, datetime

import pyarrow as pa
import pytest

from leadhive.errors import LeadhiveError
from leadhive.warehouse import staging
from leadhive.warehouse.loading import load
from tests.support.team import june
from tests.support.texts import AWKWARD


def load_rows(team, name, columns, **options):
    rows = pa.table(columns)
    load(team.on(june(1)), name, rows.schema, rows.to_batches(), len(rows), **options)


@pytest.mark.template("loading/insert_values.sql", "loading/create_staged.sql")
def test_values_and_parquet_give_the_same_rows(team, monkeypatch):
    team.configure()
    count = len(AWKWARD)
    columns = {
        "id": [*sorted(AWKWARD), "龍"],
        "select": [2**62, *range(count - 1), None],
        "amount": [0.1, -1e-300, *[1 / 3] * (count - 2), None],
        "empty": pa.nulls(count + 1, pa.float64()),
        "won": [True, *[False] * (count - 1), None],
        "day": [date(1999, 12, 31)] * count + [None],
        "moment": [datetime(2022, 3, 27, 2, 30, 1)] * count + [None],
    }
    load_rows(team, "small", columns)
    monkeypatch.setattr(staging, "MAX_VALUES", 0)
    load_rows(team, "large", columns)
    columns["day"] = ["1999-12-31"] * count + [None]
    assert team.rows("small") == team.rows("large") == pa.table(columns).to_pylist()
    assert list((team.folder.parent / "home" / "staging").iterdir()) == []


@pytest.mark.template("loading/overwrite_days.sql")
def test_a_day_column_replaces_only_the_days_of_the_file(team):
    team.configure()
    load_rows(team, "events", {"id": ["a", "b"], "amount": [0.5, 1.5], "on": [20220601, 20220602]}, day_column="on")
    load_rows(team, "events", {"id": ["c"], "amount": [2], "on": [june(2)]}, day_column="on")
    with pytest.raises(LeadhiveError, match="The day column on has '2022-02-30', not a day"):
        load_rows(team, "events", {"id": ["d", "e"], "on": ["2022-06-01", "2022-02-30"]}, day_column="on")
    with pytest.raises(LeadhiveError, match="has id as string, and the file has bigint"):
        load_rows(team, "events", {"id": [1], "on": [june(2)]}, day_column="on")
    assert team.values("events", None, "*") == [("a", 0.5, "2022-06-01"), ("c", 2, "2022-06-02")]


def test_a_table_that_was_not_loaded_is_left_alone(team, given):
    team.configure()
    given("theirs", {"id": ["kept"]})
    with pytest.raises(LeadhiveError, match="did not make it"):
        load_rows(team, "theirs", {"id": ["new"]}, replace_all=True)
    assert team.rows("theirs") == [{"id": "kept"}]
