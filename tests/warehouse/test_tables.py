from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from leadhive.errors import LeadhiveError, TransientError
from leadhive.templating.types import Column
from leadhive.warehouse import publishing, tables
from leadhive.warehouse.acceptance import stop_unless_accepted
from leadhive.warehouse.checks import refuse_bad_ids
from leadhive.warehouse.publishing import publish, publish_rows
from leadhive.warehouse.run import connect
from leadhive.warehouse.server_errors import SqlError
from leadhive.warehouse.tables import Table, describe, drop_partitions, ensure, has_database, own_tables
from leadhive.warehouse.writing import read_days, rows_query
from tests.support.team import june
from tests.support.texts import AWKWARD


@pytest.fixture
def table(team):
    team.configure()
    return Table(team.warehouse.own("notes"), "It's a table", [Column("id", "string", "The\nid"), Column("n", "int")])


@pytest.mark.template("warehouse/create_table.sql", "warehouse/describe.sql", "warehouse/show_tables.sql")
@pytest.mark.template("warehouse/show_databases.sql", "warehouse/drop_database.sql", "warehouse/show_properties.sql")
def test_sessions_that_create_one_table_at_once_all_succeed(team, table):
    def create(_):
        with connect(team.project) as session:
            ensure(session, table)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, range(4)))
    warehouse = team.warehouse
    assert own_tables(warehouse) == {table.name, warehouse.own("leadhive_published")}
    assert describe(warehouse, table.name) == tables.Layout(
        {"id": "string", "n": "int", "p_date": "string"}, ["p_date"]
    )
    assert warehouse.properties(table.name)["leadhive.format"] == "1"
    assert has_database(warehouse, warehouse.database)
    warehouse.run("warehouse/drop_database.sql", database=warehouse.database)
    assert not has_database(warehouse, warehouse.database)


@pytest.mark.template("warehouse/add_columns.sql", "warehouse/overwrite.sql", "warehouse/rows.sql")
def test_old_days_stay_readable_when_columns_come_and_go(team, table):
    ensure(team.warehouse, table)
    for day in (1, 2):
        publish_rows(team.on(june(day)), table, [{"id": "a", "n": day}])
    changed = replace(table, columns=[Column("note", "string"), Column("id", "string")])
    ensure(team.warehouse, changed)
    publish_rows(team.on(june(2)), changed, [{"id": "b", "note": text} for text in AWKWARD])
    expected = [("a", 1, None, "2022-06-01"), *(("b", None, text, "2022-06-02") for text in sorted(AWKWARD))]
    assert team.values("notes", None, "*") == expected
    with pytest.raises(LeadhiveError, match="stores n as int, but it is now string"):
        ensure(team.warehouse, replace(table, columns=[Column("n", "string")]))


@pytest.mark.template("warehouse/add_partitions.sql", "warehouse/drop_partitions.sql", "warehouse/show_partitions.sql")
@pytest.mark.template("warehouse/count.sql", "warehouse/partition.sql", "macros/partitions.sql")
def test_a_day_with_the_wrong_number_of_rows_is_not_published(team, table):
    ensure(team.warehouse, table)
    query = rows_query(team.warehouse, table, [{"id": "a"}, {"id": "b"}])
    publish(team.on(june(1)), table, query, 2)
    assert team.published("notes") == [june(1)]
    with pytest.raises(LeadhiveError, match="got 0 rows for 2022-06-01 instead of 2"):
        publish(team.on(june(1)), table, rows_query(team.warehouse, table, []), 2)
    assert team.published("notes") == []
    assert team.rows("notes") == []


@pytest.mark.template("warehouse/days.sql", "warehouse/show_setting.sql", "macros/tables.sql")
def test_a_dropped_day_leaves_no_rows_behind(team, table):
    warehouse = team.warehouse
    ensure(warehouse, table)
    for day in (1, 2, 3):
        publish_rows(team.on(june(day)), table, [{"id": "a", "n": day}])
    drop_partitions(warehouse, table.name, [{"p_date": june(1)}, {"p_date": june(9)}])
    # Added again, the partition would show any file that is still there.
    warehouse.run("warehouse/add_partitions.sql", table=table.name, partitions=[{"p_date": june(1)}])
    assert sorted(row["n"] for row in warehouse.fetch(read_days(warehouse, table.name))) == [2, 3]
    assert [row["n"] for row in warehouse.fetch(read_days(warehouse, table.name, [june(1), june(3)]))] == [3]
    required = warehouse.dialect.required_settings
    assert {key: warehouse.setting(key) for key in required} == required


@pytest.mark.template("warehouse/overwrite.sql")
def test_an_expression_that_is_stored_in_a_wider_type_keeps_its_value(team, given, table):
    widened = replace(table, columns=[Column("length", "bigint"), Column("half", "double")])
    ensure(team.warehouse, widened)
    values = "LENGTH(id) AS length, CAST(LENGTH(id) / 2 AS FLOAT) AS half"
    publish(team.on(june(1)), widened, f"SELECT {values} FROM {given('words', {'id': ['a', 'abc']})}")
    assert team.values("notes", june(1), "length, half") == [(1, 0.5), (3, 1.5)]


@pytest.mark.template("warehouse/overwrite.sql")
def test_nested_columns_are_stored_and_can_be_left_out(team, table):
    types = {"id": "string", "pets": "array<struct<name:string,age:int>>", "visits": "map<string,decimal(5,1)>"}
    nested = replace(table, columns=[Column(*column) for column in types.items()])
    ensure(team.warehouse, nested)
    values = "'a' AS id, ARRAY(NAMED_STRUCT('name', 'Rex', 'age', 3)) AS pets, MAP('x', 1234.5BD) AS visits"
    publish(team.on(june(1)), nested, f"SELECT {values}")
    publish_rows(team.on(june(2)), replace(table, columns=nested.columns[:1]), [{"id": "b"}])
    # Hive 3 takes `pets IS NULL` for false whatever the column holds.
    found = team.values("notes", None, "id, pets[0].name, CAST(visits['x'] AS DOUBLE) AS x, pets")
    assert [(*row, pets is None) for *row, pets in found] == [("a", "Rex", 1234.5, False), ("b", None, None, True)]


@pytest.mark.template("warehouse/set_property.sql")
def test_a_table_is_migrated_once_and_a_newer_one_is_refused(team, table, monkeypatch):
    ensure(team.warehouse, table)
    migrated = []
    with monkeypatch.context() as next_release:
        next_release.setattr(tables, "TABLE_FORMAT", 2)
        next_release.setitem(tables.TABLE_MIGRATIONS, 1, lambda _, name: migrated.append(name))
        ensure(team.warehouse, table)
        ensure(team.warehouse, table)
    assert migrated == [table.name]
    with pytest.raises(LeadhiveError, match="has format 2, and this leadhive knows up to 1"):
        ensure(team.warehouse, table)


def test_someone_elses_table_is_never_written(team, table, given):
    given("notes", {"id": ["a"]})
    with pytest.raises(LeadhiveError, match="leadhive did not make it"):
        ensure(team.warehouse, table)


@pytest.mark.template("warehouse/check_ids.sql")
def test_missing_and_repeated_ids_are_counted_with_examples(warehouse, given):
    rows = "SELECT * FROM " + given("ids", {"id": ["b", "007", "7", None, "", "b", "a", "a", "a"]})
    with pytest.raises(LeadhiveError, match="2 rows have no id and 2 ids are repeated, such as 'a' and 'b'"):
        refuse_bad_ids(warehouse, rows, "id", "the leads")


def test_a_task_asks_about_a_table_once_until_it_changes_that_table(team, table, caplog):
    with team.session(june(1)) as run:
        run.warehouse.remember()
        assert table.name not in own_tables(run.warehouse)
        ensure(run.warehouse, table)
        assert table.name in own_tables(run.warehouse)
        before = describe(run.warehouse, table.name).types
        with caplog.at_level("INFO"):
            caplog.clear()
            assert describe(run.warehouse, table.name).types == before
            assert not caplog.messages
        ensure(run.warehouse, replace(table, columns=[*table.columns, Column("added", "int")]))
        assert describe(run.warehouse, table.name).types == before | {"added": "int"}


def test_a_read_is_retried_if_its_file_was_replaced(warehouse, given):
    query = f"SELECT id FROM {given('users', {'id': ['a']})}"
    assert warehouse.fetch(query) == [{"id": "a"}]
    (given.folder / "users" / "rows.parquet").rename(given.folder / "users" / "newer.parquet")
    # Spark remembers a table's files for the session. Hive lists them for each statement.
    if warehouse.dialect.name == "spark":
        with pytest.raises(TransientError, match=r"rows\.parquet"):
            warehouse.fetch(query)
        warehouse.execute(f"REFRESH TABLE {warehouse.own('users')}")
    assert warehouse.fetch(query) == [{"id": "a"}]


def test_each_kind_of_mark_is_stored_under_its_released_name(team, table):
    run, part = team.on(june(1), accept=["fewer_rows"]), replace(table, partition_keys=("p_date", "part"))
    ensure(team.warehouse, table)
    publishing.publish(run, table, "SELECT 'a' AS id, 1 AS n", known_columns=["n"])
    publishing.expect(run, table.name, [june(2)])
    publishing.skip(team.on(june(3)), [table.name])
    with pytest.raises(SqlError):
        publishing.publish_part(run, part, "crm.leads", "SELECT no_such_column")
    stop_unless_accepted(replace(run, triggered_by="ana"), "fewer_rows", "It shrank.", "leads")
    stop_unless_accepted(team.on(june(1)), "fewer_rows", "It shrank.", "leads")

    stored = tables.partitions(team.warehouse, team.warehouse.own("leadhive_published"))
    assert {each["table_name"]: each["p_date"] for each in stored} == {
        "notes": "2022-06-01",
        "notes__of_n": "2022-06-01",
        "notes__pending": "2022-06-02",
        "notes__skipped": "2022-06-03",
        "notes__crm-leads__pending": "2022-06-01",
        "accepted__fewer_rows__leads": "2022-06-01",
    }
    assert run.state.acceptance(june(1), "fewer_rows", "leads").read().by == "ana"
