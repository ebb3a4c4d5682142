"""Equal ids match whatever their columns' types, and ids that match nobody are reported."""

import random

import pytest

from leadhive.errors import LeadhiveError
from leadhive.tags import base
from leadhive.warehouse.writing import read
from tests.support.team import june, values_of

TYPES = ["string", "varchar(20)", "char(20)", "int", "bigint", "float", "double", "decimal(20,0)", "decimal(38,10)"]
LARGEST = {"int": 2**31 - 1, "float": 2**24, "double": 2**53}


def typed(team, given, name, ids, types):
    """A table with the ids in a column of each type, or NULL where that cannot hold one."""
    table = team.warehouse.own(name)
    casts = (
        f"CAST(CASE WHEN ABS(id) <= {LARGEST.get(type_, 2**63 - 1)} THEN id END AS {type_}) AS id_{place}"
        for place, type_ in enumerate(types)
    )
    numbers = given(f"{name}_numbers", {"id": ids})
    team.warehouse.execute(
        f"CREATE TABLE {table} STORED AS ORC AS SELECT id, '2022-06-01' AS dt, {', '.join(casts)} FROM {numbers}"
    )
    return table


@pytest.mark.template("tags/attributes.sql", "macros/values.sql")
def test_a_whole_number_is_spelled_alike_in_every_type_so_any_two_types_match(team, given):
    chance = random.Random(14)
    drawn = (chance.randrange(10**digits) * 10 ** chance.randrange(4) for digits in range(1, 16) for _ in range(8))
    ids = sorted({0, -7, 100, 10**7, 2**24, 2**53, 2**63 - 1, *drawn})
    rows = read(team.warehouse, typed(team, given, "ids", ids, TYPES), {})
    as_id = team.warehouse.macros("macros/values.sql").as_id
    variables = {"rows": rows, "is_someone": None, "columns": {"id": "id"}}
    parts = [
        f"SELECT '{type_}' AS kind, id, user_id FROM ({query}) AS spelled"
        for place, type_ in enumerate(TYPES)
        for query in [team.warehouse.render("tags/attributes.sql", id=as_id(f"id_{place}", type_), **variables)]
    ]
    found = team.warehouse.scratch(" UNION ALL ".join(parts))
    assert values_of(team.warehouse, f"SELECT * FROM {found} WHERE user_id IS NOT NULL") == sorted(
        (type_, id_, str(id_)) for type_ in TYPES for id_ in ids if id_ <= LARGEST.get(type_, id_)
    )


def statistic(source, aggregate, **settings):
    return {"kind": "statistic", "source": source, "aggregate": aggregate, "window": 1, **settings}


@pytest.mark.slow
@pytest.mark.hive_is_full
@pytest.mark.full
def test_tags_and_outcomes_find_their_users_by_decimal_double_and_char_ids(team, given):
    from leadhive.features.examples import leads_of

    types = ["decimal(38,10)", "double", "char(12)"]
    table, names = typed(team, given, "events", [101, 12345678], types), ["exact", "rounded", "padded"]
    sources = {
        name: {"table": table, "holds": "events", "id": f"id_{place}", "day": "dt"} for place, name in enumerate(names)
    }
    tags = {f"sum_{name}": statistic(name, "sum", of="id") for name in names}
    tags |= {f"distinct_{name}": statistic(name, "count_distinct", of="id") for name in names}
    label = {"event": "exact", "within": 1, "from": "dt"}
    team.configure(
        sources=sources | {"users": {"table": table, "holds": "static", "id": "id_1"}},
        population="users",
        tags=tags,
        scorers={"scoring": {"source": "users", "label": label, "features": {"total": {"tag": "sum_padded"}}}},
    )
    for step in (base.aggregate, base.publish_tags):
        step(team.on(june(1)))
    assert team.values("user_tags_base", june(1), ", ".join(["user_id", *tags])) == [
        (str(id_), id_, id_, id_, 1, 1, 1) for id_ in (101, 12345678)
    ]
    leads = leads_of(team.on(june(1)), "scoring").with_labels(june(1))
    found = values_of(team.warehouse, f"SELECT id, total, label FROM ({leads}) AS leads")
    assert found == [("101", 101, 1), ("12345678", 12345678, 1)]


@pytest.mark.template("tags/some_ids.sql")
def test_a_source_that_matches_no_user_stops_the_day_until_that_is_accepted(team, given):
    sources = {
        "users": {"table": given("users", {"id": ["001", "002"]}), "holds": "static", "id": "id"},
        "crm": {"table": given("crm", {"id": range(1, 21), "city": ["Oslo"] * 20}), "holds": "static", "id": "id"},
    }
    tags = {"city": {"kind": "attribute", "source": "crm", "of": "city"}}
    team.configure(sources=sources, population="users", tags=tags)
    with pytest.raises(LeadhiveError, match=r"No id of \w+\.crm, such as '\d+', is among the users of users"):
        base.publish_tags(team.on(june(1)))
    assert team.published("user_tags_base") == []
    base.publish_tags(team.on(june(1), accept=["no_match"]))
    assert team.published("user_tags_base") == [june(1)]
