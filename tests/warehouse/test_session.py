import random
from datetime import timedelta

import pytest
from TCLIService.ttypes import TStatus

from leadhive.errors import TransientError
from leadhive.templating.quoting import literal
from leadhive.warehouse import kept
from leadhive.warehouse.server_errors import SqlError, kind_of
from leadhive.warehouse.session import Warehouse
from leadhive.warehouse.tables import own_tables
from tests.support.texts import AWKWARD


def test_the_dialect_is_what_the_server_says_it_is(engine, warehouse):
    assert warehouse.dialect.name == engine.name


def test_any_text_survives_as_a_literal(warehouse):
    chance = random.Random(1)
    pieces = [
        *AWKWARD,
        "\\",
        "'",
        '"',
        "$",
        "{",
        "u0041",
        "0",
        "1",
        "%",
        "_",
        "\t",
        "\r",
        "--",
        "/*",
        "`",
        "😀",
        "\x01",
    ]
    texts = AWKWARD + ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(200)]
    (row,) = warehouse.fetch("SELECT " + ", ".join(f"{literal(text)} AS c{n}" for n, text in enumerate(texts)))
    assert list(row.values()) == texts


def test_numbers_keep_every_bit(warehouse):
    numbers = [0.1, -1e-300, 1.7976931348623157e308, 16777217.0, float("inf"), 2**62]
    (row,) = warehouse.fetch("SELECT " + ", ".join(f"{literal(value)} AS c{n}" for n, value in enumerate(numbers)))
    assert list(row.values()) == numbers


@pytest.mark.template("warehouse/create_database.sql", "warehouse/create_scratch.sql", "warehouse/drop_table.sql")
def test_a_scratch_table_holds_the_rows_until_its_session_ends(warehouse, given):
    warehouse.run("warehouse/create_database.sql", database=warehouse.database)
    numbers = given("numbers", {"n": [1, 2, 3]})
    with type(warehouse)("hiveserver2_default", warehouse.database) as other:
        table = other.scratch(f"SELECT n * 2 AS twice FROM {numbers}")
        assert sorted(row["twice"] for row in other.fetch(f"SELECT * FROM {table}")) == [2, 4, 6]
    with pytest.raises(SqlError, match=r"(?i)not.found"):
        warehouse.fetch(f"SELECT * FROM {table}")


@pytest.mark.spark_only
@pytest.mark.template("warehouse/create_view.sql")
def test_a_named_query_is_not_copied_and_casts_as_the_session_does(warehouse, given):
    texts = given("texts", {"text": ["1", "many"]})
    with type(warehouse)("hiveserver2_default", warehouse.database) as other:
        name = other.named(f"SELECT CAST(text AS INT) AS n FROM {texts}")
        assert {row["n"] for row in other.fetch(f"SELECT * FROM {name}")} == {1, None}
        assert own_tables(warehouse) == {texts}


@pytest.mark.template("warehouse/set.sql")
def test_the_users_session_settings_reach_the_server(warehouse):
    with type(warehouse)("hiveserver2_default", warehouse.database, {"tez.queue.name": "growth"}) as other:
        assert "growth" in str(other.fetch("SET tez.queue.name"))


def test_a_sql_error_names_the_template_and_gives_the_servers_message(warehouse):
    with pytest.raises(SqlError, match=r"(?s)warehouse/create_scratch\.sql failed: .*no_such_table"):
        warehouse.scratch("SELECT * FROM no_such_table")
    assert warehouse.fetch("SELECT 1 AS one") == [{"one": 1}]


def test_a_job_that_died_is_retried_unless_it_would_die_again():
    died = "FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask."
    assert kind_of(TStatus(errorMessage=died)) is TransientError
    assert kind_of(TStatus(errorMessage=f"{died} Counters limit exceeded: Too many counters: 121 max=120")) is SqlError


@pytest.mark.template("warehouse/set_property.sql")
def test_a_kept_query_is_found_by_its_text_and_only_once_it_is_whole(warehouse, monkeypatch):
    query, other, broken = (f"SELECT {number} AS n" for number in (1, 2, 3))
    assert kept.kept(warehouse, query) is None
    kept.keep(warehouse, query)
    with Warehouse("hiveserver2_default", warehouse.database) as later:
        assert (later.fetch(kept.kept(later, query)), kept.kept(later, other)) == ([{"n": 1}], None)
    with monkeypatch.context() as as_if_killed:
        as_if_killed.setattr(kept, "_IS_WHOLE", "unfinished")
        kept.keep(warehouse, broken)
    assert kept.kept(warehouse, broken) is None
    monkeypatch.setattr(kept, "_READ_FOR", timedelta())
    assert kept.kept(warehouse, query) is None
