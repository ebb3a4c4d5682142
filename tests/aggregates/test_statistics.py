"""Every aggregate against pandas, on generated purchases and on those of CDNOW."""

import re
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from leadhive.aggregates import cache
from leadhive.aggregates.cache import caches_of
from leadhive.aggregates.partials import Partials
from leadhive.errors import LeadhiveError
from leadhive.housekeeping import steps as housekeeping
from leadhive.tags import base
from leadhive.tags.repair import days_reached, refresh_partials
from tests.support import needs
from tests.support.team import june

OF = {"sum": "dollars", "mean": "dollars", "daily_mean": "cds", "min": "dollars", "max": "cds"}
OF |= {"count_distinct": "cds", "most_frequent": "cds", "first": "dollars", "last": "cds"}
OF |= {"top": "cds", "decayed_sum": "dollars"}
MORE = {"top": {"n": 2}, "decayed_sum": {"half_life": 14}}
AGGREGATES = [*OF, "count", "any", "active_days", "first_day", "last_day", "days_since_last", "mean_gap"]
# A week, a month of large orders, and all history.
SPANS = {"week": {"window": 7}, "large": {"window": 30, "where": "dollars > 30"}, "ever": {}}
TAGS = {
    f"{aggregate}_{span}": {"kind": "statistic", "source": "purchases", "aggregate": aggregate, "of": OF.get(aggregate)}
    | settings
    | MORE.get(aggregate, {})
    for aggregate in AGGREGATES
    for span, settings in SPANS.items()
}


def expected(purchases, day, spans=SPANS, names=TAGS):
    """What the tags are, by pandas."""
    purchases = purchases.assign(day=pd.to_datetime(purchases["date"].astype(str)).dt.date)
    seen = purchases[purchases["day"] <= day]
    seen = seen.assign(faded=seen["dollars"] * 0.5 ** (seen["day"].map(lambda bought: (day - bought).days) / 14))
    tags = pd.DataFrame(index=pd.Index(sorted(seen["customer_id"].unique()), name="user_id"))
    for span, settings in spans.items():
        days = settings.get("window") or (day - purchases["day"].min()).days + 1
        rows = seen[seen["day"] > day - timedelta(days=days)]
        rows = rows[rows["dollars"] > 30] if "where" in settings else rows
        users = rows.groupby("customer_id")
        zero_without_events = {
            "sum": users["dollars"].sum(),
            "daily_mean": users["cds"].sum() / days,
            "count": users.size(),
            "count_distinct": users["cds"].nunique(),
            "active_days": users["day"].nunique(),
            "decayed_sum": users["faded"].sum(),
        }
        columns = {name: values.reindex(tags.index, fill_value=0) for name, values in zero_without_events.items()}
        columns |= {
            "any": columns["count"] > 0,
            "mean": users["dollars"].mean(),
            "min": users["dollars"].min(),
            "max": users["cds"].max(),
            "most_frequent": users["cds"].agg(lambda cds: cds.mode().min()),
            "first": rows.sort_values(["day", "dollars"]).groupby("customer_id")["dollars"].first(),
            "last": rows.sort_values(["day", "cds"]).groupby("customer_id")["cds"].last(),
            "top": users["cds"].agg(lambda cds: ", ".join(map(str, cds.value_counts().sort_index().nlargest(2).index))),
            "mean_gap": users["day"].agg(lambda days: pd.Series(sorted(set(map(date.toordinal, days)))).diff().mean()),
            "first_day": users["day"].min().map(str),
            "last_day": users["day"].max().map(str),
            "days_since_last": users["day"].max().map(lambda last: (day - last).days),
        }
        tags = tags.assign(**{f"{name}_{span}": values for name, values in columns.items()})
    tags = tags[list(names)].reset_index().astype(object)
    return [pytest.approx(row, abs=1e-9) for row in tags.where(tags.notna(), None).to_dict("records")]


def cdnow():
    return pd.read_csv(needs.dataset("cdnow/purchases.csv"), dtype={"customer_id": str})


def generated(count=3000):
    """In the shape of CDNOW's, over the same days."""
    chance, days = np.random.default_rng(5), pd.date_range("1997-01-01", "1998-06-30").strftime("%Y%m%d").astype(int)
    return pd.DataFrame(
        {
            "customer_id": [f"{number:05}" for number in chance.integers(0, 150, count)],
            "date": [days[0], days[-1], *chance.choice(days, count - 2)],
            "cds": chance.integers(1, 5, count),
            "dollars": chance.integers(0, 9000, count) / 100,
        }
    )


def run_tags(team, day, **params):
    for step in (base.aggregate, base.publish_tags):
        step(team.on(day, **params))


def source(table, **settings):
    return {"table": table, "holds": "events", "id": "customer_id", "day": "date", "day_format": "yyyyMMdd", **settings}


@pytest.mark.slow
@pytest.mark.template("aggregates/partial.sql", "aggregates/window.sql", "aggregates/by_value.sql", "tags/assemble.sql")
@pytest.mark.template("aggregates/cached.sql", "macros/measures.sql", "macros/aggregates.sql")
@pytest.mark.parametrize("read", [generated, pytest.param(cdnow, marks=pytest.mark.full)])
@pytest.mark.hive_is_full
def test_every_aggregate_equals_pandas_in_any_order_of_days_and_after_a_correction(team, given, read):
    purchases = read()
    table = given("purchases", purchases)
    sources = {"purchases": source(table, allow_missing_days=True)}
    team.configure(start_date="1997-01-01", sources=sources, population="purchases", tags=TAGS)

    def check(day, rows):
        run_tags(team, day)
        assert team.rows("user_tags_base", day, ", ".join(["user_id", *TAGS])) == expected(rows, day)

    # The last purchase is on 30 June, so this week has one day of events, at its very edge.
    for day in (date(1997, 3, 10), date(1998, 7, 6), date(1997, 1, 3)):
        check(day, purchases)
    late = pd.DataFrame({"customer_id": ["00004", "new"], "date": 19970304, "cds": [7, 1], "dollars": [99.99, 0.01]})
    corrected = pd.concat([purchases[purchases["date"] != 19970304], late], ignore_index=True)
    given("purchases", corrected)
    day = date(1997, 3, 4)
    team.warehouse.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('corrected' = 'true')")
    refresh_partials(team.on(day), "purchases", day, day)
    assert days_reached(team.on(day), "purchases", day, day) == (day, date.max)
    check(date(1997, 3, 10), corrected)


@pytest.mark.slow
@pytest.mark.template("aggregates/month.sql")
@pytest.mark.hive_is_full
def test_whole_months_are_read_as_one_row_and_made_anew_after_a_correction(team, given, monkeypatch):
    monkeypatch.setattr(cache, "EVENTS_TO_ROLL", 1)
    spans, purchases = {"ever": {}, "large": {"window": 70, "where": "dollars > 30"}}, generated()
    names = [f"{aggregate}_{span}" for aggregate in AGGREGATES for span in spans if aggregate != "decayed_sum"]
    tags = {name: TAGS[name] | spans[name.rpartition("_")[2]] for name in names}
    table, day = given("purchases", purchases), date(1997, 4, 20)
    sources = {"purchases": source(table, allow_missing_days=True)}
    team.configure(start_date="1997-01-01", sources=sources, population="purchases", tags=tags)

    def months_read():
        run_tags(team, day)
        found = team.rows("user_tags_base", day, ", ".join(["user_id", *names]))
        assert found == expected(purchases, day, spans, names)
        queries = " ".join(query for query, _ in Partials(team.on(day), "purchases").queries())
        return set(re.findall(r"month_([\d-]+)_(\w+)", queries))

    # The shorter window starts in February.
    before = months_read()
    assert sorted(month for month, _ in before) == ["1997-01", "1997-01", "1997-03", "1997-03"]
    late = pd.DataFrame({"customer_id": ["00004", "new"], "date": 19970304, "cds": [7, 1], "dollars": [99.99, 0.01]})
    given("purchases", purchases := pd.concat([purchases, late], ignore_index=True))
    team.warehouse.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('corrected' = 'true')")
    after = months_read()
    assert sorted(month for month, _ in after - before) == ["1997-03", "1997-03"]

    monkeypatch.setattr(housekeeping, "token_time", lambda name: datetime(2022, 1, 1, tzinfo=UTC))
    housekeeping.remove_working_data(team.on(day))
    kept = [name for each in Partials(team.on(day), "purchases").caches for name in each.builds.names]
    assert set(re.findall(r"month_([\d-]+)_(\w+)", " ".join(kept))) == after


@pytest.mark.slow
@pytest.mark.hive_is_full
@pytest.mark.full
def test_a_missing_day_blocks_and_tags_come_and_go_without_harm_to_the_others(team, given):
    def events(*days):
        return given("events", [{"customer_id": "a", "n": day, "date": 20220600 + day} for day in days], "date")

    def configure(**tags):
        team.configure(sources={"events": source(table)}, population="events", tags=tags)

    table, total = events(1, 3), {"kind": "statistic", "source": "events", "aggregate": "sum", "of": "n", "window": 2}
    configure(total=total)
    with pytest.raises(LeadhiveError, match="has no data for 2022-06-02, inside a window of 2022-06-03"):
        run_tags(team, june(3))
    events(2)
    run_tags(team, june(2))
    # A backfill of `most` alone must not bring this changed window into `total`.
    configure(total=total | {"window": 1}, most=total | {"aggregate": "max"})
    run_tags(team, june(2), tags=["most"])
    configure(most=total | {"aggregate": "max"})
    run_tags(team, june(3))
    assert team.values("user_tags_base", None, "p_date, total, most") == [("2022-06-02", 3, 2), ("2022-06-03", None, 3)]


@pytest.mark.slow
@pytest.mark.template("aggregates/cached_days.sql")
@pytest.mark.hive_is_full
def test_a_new_statistic_does_not_cut_short_the_history_that_the_source_has_dropped(team, given, monkeypatch):
    table = given("events", [{"customer_id": "a", "n": day, "date": 20220600 + day} for day in (1, 2, 3)], "date")
    total = {"kind": "statistic", "source": "events", "aggregate": "sum", "of": "n"}
    most = total | {"aggregate": "max"}

    def profile(tags, **settings):
        sources = {"events": source(table, **settings), "recent": source(table)}
        team.configure(sources=sources, population="events", tags=tags)
        run_tags(team, june(3))
        return team.values("user_tags_base", june(3), ", ".join(tags))

    def caches_after_housekeeping():
        monkeypatch.setattr(housekeeping, "token_time", lambda name: datetime(2022, 1, 1, tzinfo=UTC))
        housekeeping.remove_working_data(team.on(june(3)))
        return len(caches_of(team.on(june(3)), "events"))

    assert profile({"total": total}) == [(6,)]
    team.warehouse.execute(f"ALTER TABLE {table} DROP PARTITION (`date` = 20220601)")
    with pytest.raises(LeadhiveError, match=r"no longer has 2022-06-01 to 2022-06-01.*history_from: 2022-06-02"):
        profile({"total": total, "most": most})
    with pytest.raises(LeadhiveError, match="no longer has 2022-06-01"):
        refresh_partials(team.on(june(3)), "events", june(3), june(3))
    assert caches_after_housekeeping() == 1
    assert profile({"total": total, "most": most | {"source": "recent"}}) == [(6, 3)]
    assert profile({"total": total, "most": most}, history_from="2022-06-02") == [(5, 3)]
    assert caches_after_housekeeping() == 1


def test_numbers_that_are_stored_as_text_have_their_own_least_and_greatest(team, given):
    amounts = {"a": ["9", "100", ""], "b": ["-2.5", "-10", "0.25", "n/a"], "c": ["pear", "apple"], "d": [" "]}
    rows = [
        {"customer_id": user, "amount": each, "date": 20220601} for user, listed in amounts.items() for each in listed
    ]
    tag = {"kind": "statistic", "source": "events", "of": "amount"}
    tags = {"lowest": tag | {"aggregate": "min"}, "highest": tag | {"aggregate": "max"}}
    team.configure(sources={"events": source(given("events", rows))}, population="events", tags=tags)
    run_tags(team, june(1))
    assert team.values("user_tags_base", june(1), "user_id, lowest, highest") == [
        ("a", "9", "100"),
        ("b", "-10", "0.25"),
        ("c", "apple", "pear"),
        ("d", None, None),
    ]
