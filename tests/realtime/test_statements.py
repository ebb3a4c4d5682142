"""The Hive side of real-time tags, on both engines."""

import json

import pytest

from leadhive.config.tags import Live
from leadhive.errors import LeadhiveError
from leadhive.profiles import realtime_tags
from leadhive.realtime.schema import EVENT_KEY, RealtimeTables
from leadhive.warehouse.publishing import publish
from leadhive.warehouse.tables import Table, ensure
from leadhive.warehouse.writing import read, rows_query
from tests.support.team import june, values_of

EVENT = {"kind": "realtime", "topic": "t", "id": "u", "time": "at"}
SETTINGS = {
    "n": {**EVENT, "aggregate": "count"},
    "seen": {**EVENT, "topic": "other", "aggregate": "any"},
    "total": {**EVENT, "aggregate": "sum", "of": "amount"},
    "latest": {**EVENT, "aggregate": "last", "of": "photo.id"},
}
TAGS = {name: Live(**settings) for name, settings in SETTINGS.items()}


def event(offset, user="a", at=1, topic="t", **payload):
    place = {"topic": topic, "id_field": "u", "kafka_partition": 0, "kafka_offset": offset, "event_time": at}
    return {**place, "user_id": user, "payload": json.dumps(payload), "p_date": "2022-06-01"}


def written(warehouse, query):
    return read(warehouse, warehouse.scratch(query), {})


@pytest.mark.template("realtime/new_events.sql")
def test_only_events_that_the_table_lacks_are_new(warehouse, given):
    stored = Table(given("stored", [event(0), event(1)], "p_date"), "")
    staged = given("staged", [event(1), event(1, at=2), event(2), event(2), event(3) | {"p_date": "2022-06-02"}])
    query = warehouse.render("realtime/new_events.sql", staged=staged, table=stored, day=june(1), key=EVENT_KEY)
    assert [row[3:5] for row in values_of(warehouse, query)] == [(1, 2), (2, 1)]


@pytest.mark.template(
    "realtime/from_events.sql", "realtime/from_keys.sql", "realtime/differing.sql", "realtime/streams.sql"
)
def test_keys_and_events_give_the_same_rows(warehouse, given):
    events = [
        event(0, at=10, amount=0.1, photo={"id": "it's"}),
        event(1, at=9, amount="0.2", photo={"id": "z"}),
        event(2, at=11, amount=None, photo={"id": None}),
        event(0, "b", topic="other", amount=5),
        event(0, "c", topic="unread"),
    ]
    keys = [("a", "n", "3"), ("a", "n", "3"), ("a", "total", "0.3"), ("a", "latest", "it's"), ("b", "seen", "1")]
    staged = given("keys", [dict(zip(("user_id", "tag", "value"), key, strict=True)) for key in keys])
    rows = read(warehouse, given("events", events), {})
    rebuilt = written(warehouse, warehouse.render("realtime/from_events.sql", events=rows, tags=TAGS))
    copied = written(warehouse, warehouse.render("realtime/from_keys.sql", staged=staged, tags=TAGS))
    expected = [("a", 3, False, 0.3, "it's"), ("b", 0, True, 0, None)]
    assert values_of(warehouse, rebuilt) == values_of(warehouse, copied) == expected
    streams = warehouse.render("realtime/streams.sql", events=rows)
    assert values_of(warehouse, streams) == [("other", "u"), ("t", "u"), ("unread", "u")]
    for other, users in ((copied, 0), (f"{copied} AND user_id = 'a'", 1)):
        assert warehouse.row("realtime/differing.sql", one=rebuilt, other=other, tags=TAGS) == {"users": users}


@pytest.mark.template("realtime/published.sql")
def test_a_tag_that_was_not_synced_for_a_day_is_unknown_not_zero(team):
    team.configure(
        realtime={"kafka": "unused", "redis": "redis://unused"},
        sources={"users": {"table": "unused", "holds": "static", "id": "id"}},
        population="users",
        tags=SETTINGS,
    )
    run, tables = team.on(june(2)), RealtimeTables(team.project)
    ensure(team.warehouse, tables.tags)
    rows = rows_query(team.warehouse, tables.tags, [{"user_id": "a", "n": 2, "seen": True}])
    publish(run, tables.tags, rows, known_columns=["n"])
    part, unsynced = realtime_tags.tag_query(run)
    assert (unsynced, part.defaults["n"], part.defaults["seen"]) == ({"seen", "total", "latest"}, 0, None)
    assert values_of(team.warehouse, part.sql) == [("a", 2, None, None, None)]
    assert realtime_tags.tag_query(team.on(june(1)))[1] == set(TAGS)
    with pytest.raises(LeadhiveError, match="realtime_sync has not published 2022-06-03"):
        realtime_tags.tag_query(team.on(june(3)))
