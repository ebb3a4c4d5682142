"""Events under a cookie, linked to users through logins, against pandas."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from leadhive import build_dags
from leadhive.aggregates.partials import Partials
from leadhive.aggregates.windows import Anchors
from leadhive.config.event_features import EventFeature
from leadhive.config.scorers import Feature
from leadhive.errors import LeadhiveError
from leadhive.features.events import Events
from leadhive.sources.link_counts import publish_links
from leadhive.sources.table import SourceTable
from leadhive.tags import base
from leadhive.tags.queries import assemble, tag_queries
from tests.support.team import june, values_of, write_config

ZONE, START = ZoneInfo("Asia/Tokyo"), datetime(2022, 5, 31, 15, tzinfo=UTC)
STATISTIC = {"kind": "statistic", "source": "clicks"}
TAGS = {
    "clicks": STATISTIC | {"aggregate": "count"},
    "seconds": STATISTIC | {"aggregate": "sum", "of": "seconds", "window": 3},
    "days": STATISTIC | {"aggregate": "active_days"},
    "latest": STATISTIC | {"aggregate": "last", "of": "seconds"},
    "lengths": STATISTIC | {"aggregate": "count_distinct", "of": "seconds"},
}
FEATURES = {name: EventFeature(family="", aggregate=name) for name in ("total", "active_days", "recency")}


def visits(seed=0):
    """Users have several cookies, and cookies several users. The kiosk gets its eleventh on 6 June."""
    chance = np.random.default_rng(seed)

    def drawn(count, **columns):
        times = [START + timedelta(minutes=int(each)) for each in chance.choice(8 * 1440, count, replace=False)]
        return pd.DataFrame({"at": times} | {name: chance.choice(values, count) for name, values in columns.items()})

    cookies, users = [f"c{number}" for number in range(14)], [f"u{number}" for number in range(9)]
    clicks = drawn(
        500, cookie=[*cookies, "never", "kiosk", "null"], known=["u0", "anonymous", *[None] * 18], seconds=range(40)
    )
    logins = drawn(45, cookie=[*cookies, "null"], who=[*users, "undefined"])
    kiosk = [
        {"at": START + timedelta(hours=12 * place + 3), "cookie": "kiosk", "who": f"u{place}"} for place in range(11)
    ]
    logins = pd.concat([logins, pd.DataFrame(kiosk)], ignore_index=True)
    return [
        each.assign(day=[at.astimezone(ZONE).date() for at in each["at"]]).sort_values("at")
        for each in (clicks, logins)
    ]


def linked(clicks, logins, day, by="at"):
    """The clicks up to a day, each with its user as that day knows it."""
    logins = logins[(logins["day"] <= day) & (logins["who"] != "undefined") & (logins["cookie"] != "null")]

    def user_of(click):
        own = logins[logins["cookie"] == click["cookie"]]
        if click["known"] == "u0" or not 0 < own["who"].nunique() <= 10:
            return "u0" if click["known"] == "u0" else None
        before = own[own[by] <= click[by]]
        return before["who"].iloc[-1] if len(before) else own["who"].iloc[0]

    clicks = clicks[clicks["day"] <= day]
    return clicks.assign(user=clicks.apply(user_of, axis=1), age=[(day - each).days for each in clicks["day"]])


def configure(team, given, clicks, logins, *, has_times=True):
    written = [at.astimezone(ZONE).strftime("%Y-%m-%d %H:%M:%S") for at in clicks["at"]]
    millis = [int(at.timestamp()) * 1000 for at in logins["at"]]
    clicks = clicks.assign(at=written, dt=clicks["day"].astype(str)).drop(columns="day").reset_index(drop=True)
    events = {"holds": "events", "id": "cookie", "day": "at"}
    table = given("logins", logins.assign(at=millis).drop(columns="day").reset_index(drop=True))
    sources = {
        "clicks": events | {"table": given("clicks", clicks, "dt"), "user": "known", "through": "logins"},
        "logins": events | {"table": table, "user": "who", "day_format": "epoch_millis"},
    }
    sources["clicks"] |= {} if has_times else {"day": "dt", "order_by": "at"}
    team.configure(timezone=str(ZONE), sources=sources, population="clicks", tags=TAGS)


@pytest.mark.template("sources/links.sql", "sources/to_link.sql", "sources/linked.sql", "aggregates/merged.sql")
@pytest.mark.template("sources/count_linked.sql", "sources/count_links.sql")
@pytest.mark.hive_is_full
@pytest.mark.parametrize("by", ["at", pytest.param("day", marks=pytest.mark.full)])
def test_tags_follow_late_links_and_shared_devices_with_no_rescan(team, given, by):
    clicks, logins = visits()
    configure(team, given, clicks, logins, has_times=by == "at")
    for day in (june(4), june(8)):
        run = team.on(day)
        assert base.aggregate(run) is None
        tags = team.warehouse.scratch(assemble(run, list(tag_queries(run, list(TAGS), with_population=True))))
        assert values_of(team.warehouse, f"SELECT user_id, {', '.join(TAGS)} FROM {tags}") == [
            (
                user,
                len(own),
                own["seconds"][own["age"] < 3].sum(),
                own["day"].nunique(),
                own["seconds"].iloc[-1],
                own["seconds"].nunique(),
            )
            for user, own in linked(clicks, logins, day, by).groupby("user")
        ]
    assert [list(map(len, each.builds.days.values())) for each in Partials(run, "clicks").caches] == [[4, 4], [4, 4]]

    today, real = (
        linked(clicks, logins, day, by).query("age == 0"),
        logins.query("who != 'undefined' and cookie != 'null'"),
    )
    users = real.groupby("cookie")["who"].nunique()
    assert list(publish_links(run, "clicks").values()) == [
        len(today),
        today["user"].count(),
        len(users),
        (users > 1).sum(),
        1,
    ]
    assert team.published("clicks_links") == [day]


@pytest.mark.template("aggregates/aged.sql")
def test_an_example_knows_only_the_links_made_by_its_day(team, given):
    clicks, logins = visits(1)
    configure(team, given, clicks, logins)
    run, days = team.on(june(8)), (june(2), june(5), june(8))
    events = Events(run, "", Feature(from_events="clicks"), {"clicks": SourceTable(run, "clicks")})
    anchors = [
        {"leadhive_key": user, "leadhive_member": user, "leadhive_day": str(day)}
        for user in set(logins["who"])
        for day in days
    ]

    def expected(day):
        # By the logins up to the day alone.
        return [
            (user, str(day), len(own), own["day"].nunique(), own["age"].min())
            for user, own in linked(clicks, logins, day).groupby("user")
        ]

    def found(day, anchors):
        rows = team.warehouse.scratch(events.query("leadhive_user", FEATURES, day, anchors, is_before=False))
        return values_of(team.warehouse, f"SELECT * FROM {rows}")

    assert found(june(8), Anchors(f"SELECT * FROM {given('anchors', anchors)}")) == sorted(
        row for day in days for row in expected(day)
    )
    assert found(june(2), None) == [(user, *values) for user, _, *values in expected(june(2))]
    assert (
        linked(clicks, logins, june(8)).query("age >= 6")["user"].count()
        > linked(clicks, logins, june(2))["user"].count()
    )


def test_the_first_dag_that_reads_linked_events_waits_for_the_logins_and_counts_the_links(tmp_path):
    events = {"table": "t", "holds": "events", "id": "cookie", "day": "day"}
    sources = {"clicks": events | {"through": "logins"}, "logins": events | {"user": "who"}}
    sources["leads"] = {"table": "leads", "holds": "static", "id": "id", "user": "who"}
    scorer = {"source": "leads", "label": "won", "features": {"looks": {"from_events": "clicks"}}}
    write_config(tmp_path, sources=sources, scorers={"first": scorer, "second": scorer})
    tasks = {dag.dag_id: set(dag.task_ids) for dag in build_dags(tmp_path)}
    assert tasks["first"] - tasks["second"] == {"count_links_of_clicks"} and "wait_for_logins" in tasks["second"]
    with pytest.raises(LeadhiveError, match="logins must hold events, each with an `id` and the `user`"):
        write_config(tmp_path, sources=sources | {"logins": events})
