"""A source's day that is too small, or still being written."""

import pytest

from leadhive.errors import LeadhiveError
from leadhive.lifecycle.schema import ScorerTables
from leadhive.scoring import steps
from leadhive.sources.table import SourceTable
from leadhive.sources.volume import refuse_shrunken
from leadhive.tags import base
from leadhive.warehouse.publishing import publish_as_it_stands, publish_rows
from leadhive.warehouse.tables import ensure
from tests.support.leads import by_day, config, leads
from tests.support.team import june


def users(sizes):
    return [{"id": f"u{number}", "dt": str(june(day))} for day, size in sizes.items() for number in range(size)]


def configure(team, table, **source):
    source = {"table": table, "holds": "daily", "id": "id", "day": "dt", **source}
    team.configure(sources={"users": source}, population="users")


@pytest.mark.template("sources/sizes.sql")
def test_a_copy_with_under_half_of_the_last_good_day_stops_and_events_only_warn(team, given, caplog):
    table = given("users", users({1: 800, 2: 8, 3: 399, 4: 400}), "dt")

    def check(day, **source):
        configure(team, table, **source)
        refuse_shrunken(team.on(june(day)), "users", "user_tags_base")

    configure(team, table)
    publish_as_it_stands(team.on(june(1)), "user_tags_base")
    # The bad day in between is no yardstick.
    with pytest.raises(LeadhiveError, match=r'399 rows for 2022-06-03, and had 800 for 2022-06-01.*\["fewer_rows"\]'):
        check(3)
    check(4)
    check(2, stop_below=0)
    check(2, holds="events")
    assert f"{table} has 8 rows for 2022-06-02, and had 800 for 2022-06-01." in caplog.text
    with pytest.raises(LeadhiveError, match="has 8 rows"):
        check(2, holds="events", stop_below=0.1)


@pytest.mark.slow
@pytest.mark.hive_is_full
def test_a_shrunken_day_is_published_only_once_it_is_accepted(team, given):
    configure(team, given("users", users({1: 800, 2: 8, 3: 9}), "dt"))
    base.publish_tags(team.on(june(1)))
    with pytest.raises(LeadhiveError, match="has 8 rows"):
        team.run("user_tags", june(2))
    assert team.published("user_tags_base") == [june(1)]
    # The blank line is what the form sends after a last Enter.
    team.run("user_tags", june(2), accept=["fewer_rows", ""], tags=[""])
    assert team.published("user_tags_base") == [june(1), june(2)]
    for day in (2, 3):
        base.aggregate(team.on(june(day)))


@pytest.mark.template("sources/location.sql")
def test_a_day_is_waited_for_until_its_sign_of_completeness_is_there(team, given):
    table, marker = given("users", users({1: 3}), "dt"), given("loads", {"job": ["orders"], "dt": [str(june(1))]})

    def awaited(**sign):
        configure(team, table, complete_when=sign)
        return SourceTable(team.on(june(1)), "users").awaited(june(1), can_wait=True)

    success = given.folder / "users" / "dt=2022-06-01" / "_SUCCESS"
    assert awaited(file="_SUCCESS") == f"the file file://{success}"
    success.touch()
    assert awaited(file="_SUCCESS") is None
    assert awaited(file=f"{given.folder}/done/{{day}}") == f"the file file://{given.folder}/done/2022-06-01"
    assert (awaited(rows=4), awaited(rows=3)) == (f"4 rows in {table}, which has 3", None)
    assert awaited(table=marker, where="job = 'users'") == f"a row for 2022-06-01 in {marker}"
    assert awaited(table=marker, where="job = 'orders'") is None


def test_a_window_does_not_take_in_a_day_that_is_still_being_written(team, given):
    table = given("visits", users({1: 2, 2: 3}), "dt")
    source = {"table": table, "holds": "events", "id": "id", "day": "dt", "complete_when": {"file": "_SUCCESS"}}
    tags = {"visits": {"kind": "statistic", "source": "visits", "aggregate": "count", "window": 2}}
    team.configure(sources={"visits": source}, population="visits", tags=tags)
    with pytest.raises(LeadhiveError, match=r"2022-06-01 of .* may be half written: it lacks the file .*_SUCCESS"):
        base.aggregate(team.on(june(2)))
    (given.folder / "visits" / "dt=2022-06-01" / "_SUCCESS").touch()
    base.aggregate(team.on(june(2)))


@pytest.mark.hive_is_full
def test_a_scorer_takes_the_size_of_the_last_good_day_from_its_grade_counts(team, given, caplog):
    team.configure(**config(given("leads", by_day({june(1): leads(800), june(2): leads(399)}), "p_date"), trend=None))
    tables = ScorerTables(team.project, "scoring")
    ensure(team.warehouse, tables.gradecount)
    publish_rows(team.on(june(1)), tables.gradecount, [{"grade": "A", "leads": 300}, {"grade": "F", "leads": 500}])
    caplog.set_level("INFO", "leadhive")
    with pytest.raises(LeadhiveError, match="399 rows for 2022-06-02, and had 800 for 2022-06-01"):
        steps.featurize(team.on(june(2)), "scoring")
    assert "sources/sizes.sql" not in caplog.text
