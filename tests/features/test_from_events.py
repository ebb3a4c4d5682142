"""Features from other sources, and labels of churn and of amounts, against pandas."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from leadhive import load_scorer
from leadhive.aggregates import cache
from leadhive.errors import LeadhiveError
from leadhive.features import events
from leadhive.features.examples import leads_of
from leadhive.lifecycle.registry import Registry
from leadhive.saved.wording import title
from leadhive.tags import base
from tests.support.team import june, values_of, write_config

DAY = june(20)
EACH_DAY = {"event": "orders", "within": 10, "from": "each_day"}


def purchases(count=4000):
    """Some customers buy far more often than others. The log goes on for ten days after DAY."""
    chance = np.random.default_rng(3)
    eagerness = chance.gamma(0.5, size=400)
    return pd.DataFrame(
        {
            "customer_id": [f"{number:03}" for number in chance.choice(400, count, p=eagerness / eagerness.sum())],
            "day": [str(DAY - timedelta(days=int(back))) for back in chance.integers(-10, 70, count)],
            "dollars": pd.Series(chance.integers(1, 9000, count) / 100).mask(chance.random(count) < 0.05),
            "channel": chance.choice(["Web shop", "web shop", "it's"], count),
        }
    )


def configure(team, table, label=EACH_DAY, sources=None, **scorer):
    orders = {"table": table, "holds": "events", "id": "customer_id", "day": "day", "allow_missing_days": True}
    features = {"buying": {"from_events": "orders", "windows": [3, 7, 30]}}
    team.configure(
        start_date=str(DAY),
        sources={"orders": orders, **(sources or {})},
        population=None if sources else "orders",
        scorers={"scoring": {"source": "population", "label": label, "features": features, "trend": None, **scorer}},
    )
    leads = leads_of(team.on(DAY), "scoring")
    return leads.with_derived(leads.others.candidates(DAY))


def frame_of(warehouse, query):
    return pd.DataFrame(warehouse.fetch(f"SELECT * FROM {warehouse.scratch(query)}")).sort_values(["id", "starts_on"])


def ages(orders, day):
    return (pd.Timestamp(day) - pd.to_datetime(orders["day"])).dt.days


@pytest.mark.template("aggregates/window.sql", "aggregates/latest.sql", "models/seen_users.sql")
def test_the_features_equal_pandas_and_see_nothing_after_their_day(team, given):
    orders = purchases()
    found = frame_of(team.warehouse, configure(team, given("orders", orders)).as_of(DAY)).set_index("id")
    seen = orders.assign(age=ages(orders, DAY)).query("age >= 0")
    every, week, before = (seen.query(ages).groupby("customer_id") for ages in ("age >= 0", "age < 7", "7 <= age < 14"))
    days, span = every["age"].nunique(), every["age"].max() - every["age"].min()
    in_the_shop, latest = seen[seen["channel"] != "it's"].groupby("customer_id"), seen[every["age"].rank("dense") <= 3]
    expected = {
        "days_since_latest_orders": every["age"].min(),
        "days_since_first_orders": every["age"].max(),
        "days_with_orders": days,
        "days_between_orders": span / (days - 1),
        "returns_per_month_to_orders": 30 * (days - 1) / (every["age"].max() + 1),
        "orders_in_the_last_7_days": week.size().reindex(days.index, fill_value=0),
        "dollars_of_orders_ever": every["dollars"].sum(),
        "mean_dollars_of_orders_in_the_last_7_days": week["dollars"].mean(),
        "change_in_orders_over_7_days": week.size().sub(before.size(), fill_value=0).reindex(days.index, fill_value=0),
        "dollars_of_orders_fading_over_7_days": (seen["dollars"] * 0.5 ** (seen["age"] / 7))
        .groupby(seen["customer_id"])
        .sum(),
        "orders_with_channel_web_shop_ever": (seen["channel"] != "it's").groupby(seen["customer_id"]).sum(),
        "share_of_orders_with_channel_web_shop": (seen["channel"] != "it's").groupby(seen["customer_id"]).mean(),
        "days_since_latest_orders_with_channel_web_shop": in_the_shop["age"].min(),
        "days_with_orders_with_channel_web_shop": in_the_shop["age"].nunique().reindex(days.index, fill_value=0),
        "days_with_orders_in_the_last_7_days": week["age"].nunique().reindex(days.index, fill_value=0),
        "mean_dollars_of_orders_on_the_last_3_days_with_any": latest.groupby("customer_id")["dollars"].mean(),
    }
    pd.testing.assert_frame_equal(
        found[list(expected)].astype(float), pd.DataFrame(expected).astype(float), check_names=False, atol=1e-4
    )
    assert title("orders_in_the_last_7_days") == "Orders in the last 7 days"


@pytest.mark.hive_is_full
def test_features_come_from_the_cache_and_equal_those_from_the_events_after_late_and_dropped_days(
    team, given, monkeypatch
):
    monkeypatch.setattr(cache, "EVENTS_TO_ROLL", 1)
    orders = purchases().assign(day=lambda rows: rows["day"].where(rows["day"] > "2022-04-14", "2022-04-01"))
    table = given("orders", orders[orders.index % 50 > 0].reset_index(drop=True))
    offered = configure(team, table).derived
    # Without those that need every single day, whole months are read.
    derived = {name: each for name, each in offered.items() if each.aggregate != "decayed" and not each.latest}

    def features(day):
        query = leads_of(team.on(DAY), "scoring").with_derived(derived).as_of(day)
        return query, frame_of(team.warehouse, query).reset_index(drop=True)

    features(DAY)
    given("orders", orders[orders["day"] > "2022-04-01"].reset_index(drop=True))
    team.warehouse.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('written' = 'again')")
    (query, cached), (_, earlier) = features(DAY), features(june(2))
    assert ("month_2022-04" in query, "`orders`" in query) == (True, False)
    monkeypatch.setattr(events, "can_be_cached", lambda *_: False)
    pd.testing.assert_frame_equal(cached, features(DAY)[1], check_exact=True)
    pd.testing.assert_frame_equal(earlier, features(june(2))[1], check_exact=True)


@pytest.mark.hive_is_full
def test_features_notice_an_old_correction_where_no_file_shows_it(team, given):
    def spent(first_amount):
        rows = {"customer_id": ["a", "a"], "day": ["2022-04-01", str(DAY)], "dollars": [first_amount, 1.0]}
        table = given("orders", rows, "day")
        team.warehouse.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('written' = 'again')")
        team.warehouse.execute(f"CREATE VIEW IF NOT EXISTS {table}_view AS SELECT * FROM {table} WHERE day > ''")
        return frame_of(team.warehouse, configure(team, f"{table}_view").as_of(DAY))["dollars_of_orders_ever"].item()

    assert [spent(10.0), spent(20.0)] == [11, 21]


@pytest.mark.template("models/colleagues.sql", "models/pointed_to.sql")
def test_a_colleagues_visit_counts_for_the_account_by_the_kind_of_its_page(team, given):
    created = ["2022-06-01"] * 3 + ["2022-06-25", "2022-06-01"]
    leads = {"id": list("abcde"), "firm": ["x", "x", "y", "x", None], "created": created, "closed": None, "won": None}
    visits = [
        {"id": lead, "day": "2022-06-10", "page": page}
        for lead, page in ["a1", "b1", "b2", "c2", "d1", "e1", "z1"] * 30
    ]
    sources = {
        "leads": {
            "table": given("leads", pd.DataFrame(leads)),
            "holds": "static",
            "id": "id",
            "account": "firm",
            "created": "created",
        },
        "pages": {
            "table": given("pages", {"page": [1, 2], "kind": ["Pricing", "Blog"]}),
            "holds": "static",
            "id": "page",
        },
        "visits": {
            "table": given("visits", visits, "day"),
            "holds": "events",
            "id": "id",
            "day": "day",
            "allow_missing_days": True,
        },
    }
    features = {"colleagues": {"from_events": "visits", "by": "account", "source": "pages", "columns": ["kind"]}}
    found = configure(team, "orders", {"of": "won", "closed": "closed"}, sources, source="leads", features=features)
    columns = [
        "id",
        "colleagues_visits_with_kind_pricing_ever",
        "colleagues_visits_ever",
        "colleagues_days_with_visits",
    ]
    # The lead d does not exist yet, so nobody knows that its visit is a colleague's.
    assert frame_of(team.warehouse, found.as_of(DAY))[columns].to_numpy().tolist() == [
        ["a", 60, 90, 1],
        ["b", 60, 90, 1],
        ["c", 0, 30, 1],
        ["e", 30, 30, 1],
    ]


@pytest.mark.template("models/anchors.sql", "models/joined.sql", "models/matched_keys.sql")
def test_a_dated_lead_gets_its_companys_row_and_its_events_as_of_its_own_day(team, given):
    leads = {"id": ["a", "b", "c"], "created": ["2022-06-02", "2022-06-05", "2022-06-05"], "company": [1, 1, 2]}
    changes = {
        "company_id": ["1", "1", "1", "2"],
        "staff": [10, 20, 99, 5],
        "day": [str(june(day)) for day in (1, 4, 6, 7)],
    }
    visits = [{"id": lead, "day": str(june(day))} for lead, day in [("a", 1), ("a", 2), ("a", 3), ("b", 4), ("b", 5)]]
    sources = {
        "leads": {"table": given("leads", leads), "holds": "static", "id": "id"},
        "companies": {
            "table": given("companies", changes, "day"),
            "holds": "changes",
            "id": "company_id",
            "day": "day",
        },
        "visits": {
            "table": given("visits", visits, "day"),
            "holds": "events",
            "id": "id",
            "day": "day",
            "allow_missing_days": True,
        },
    }
    features = {
        "staff": {"source": "companies", "by": "company"},
        "looks": {"from_events": "visits"},
        "buys": {"from_events": "bought", "by": "id"},
        "known_for": {"source": "companies", "by": "company", "type": "number", "sql": "DATEDIFF('{{ ds }}', day)"},
    }
    orders = given("orders", {"customer_id": ["a", "a"], "day": ["2022-06-01", "2022-06-02"]})
    sources["bought"] = sources["visits"] | {"table": orders, "id": "customer_id"}
    settings = {"label": {"event": "orders", "within": 3, "from": "created"}, "source": "leads", "sources": sources}
    found = configure(team, orders, features=features, **settings)
    columns = ["label", "staff", "visits_ever", "bought_ever", "known_for"]

    def rows(query):
        return frame_of(team.warehouse, query)[columns].fillna(-1).to_numpy().tolist()

    # The order on a's own day is its outcome, so it is never a feature.
    assert rows(found.to_learn_from(DAY)) == [[1, 10, 2, 1, 1], [0, 20, 2, 0, 1], [0, -1, 0, 0, -1]]
    assert rows(found.as_of(DAY)) == [[-1, 99, 3, 1, 14], [-1, 99, 2, 0, 14], [-1, 5, 0, 0, 13]]
    found.others.refuse_unfit(found.own_rows(DAY), DAY)
    sources["visits"]["allow_missing_days"] = False
    with pytest.raises(LeadhiveError, match="has no data for 2022-06-06 to 2022-06-20"):
        configure(team, orders, features=features, **settings).others.refuse_unfit(found.own_rows(DAY), DAY)


@pytest.mark.template("models/label_in_time.sql", "models/outcome_days.sql", "models/together.sql")
@pytest.mark.hive_is_full
def test_churn_is_among_the_active_and_an_amount_is_the_horizons_sum(team, given):
    orders, start = purchases(), DAY - timedelta(days=10)
    table, age = given("orders", orders), ages(orders, start)
    later = orders[age.between(-10, -1)].groupby("customer_id")["dollars"].sum()

    def labels(label):
        leads = configure(team, table, label).with_derived()
        return frame_of(team.warehouse, leads.with_outcomes([leads.as_of(start)], DAY)).set_index("id")

    churn = labels({"no_event": "orders", "within": 10, "from": "each_day", "active": 5})
    assert churn["label"].to_dict() == {id: id not in later for id in orders[age.between(0, 4)]["customer_id"]}
    amounts = labels(EACH_DAY | {"sum": {"sql": "dollars * 2"}})["leadhive_amount"]
    assert amounts.to_dict() == pytest.approx({id: 2 * later.get(id, 0) for id in orders[age >= 0]["customer_id"]})
    learned_from = frame_of(team.warehouse, configure(team, table).with_derived().to_learn_from(DAY))
    starts = [DAY - timedelta(days=back) for back in (10, 20, 30, 40)]
    assert learned_from["starts_on"].value_counts().to_dict() == {
        str(day): orders[ages(orders, day) >= 0]["customer_id"].nunique() for day in starts
    }


@pytest.mark.slow
@pytest.mark.full
def test_an_amount_is_published_and_a_planted_future_changes_nothing(team, given):
    orders, label = purchases(), EACH_DAY | {"sum": "dollars"}
    planted = pd.DataFrame(
        {"customer_id": ["001", "new"] * 150, "day": str(june(21)), "dollars": 1e6, "channel": "planted"}
    )
    runs = []
    for name, rows in {
        "past": orders[ages(orders, DAY) >= 0].reset_index(drop=True),
        "planted": pd.concat([orders, planted], ignore_index=True),
    }.items():
        leads = configure(team, given(name, rows), label, scoring="auto")
        results = team.run("scoring", DAY, as_backfill=True)
        runs.append((results["train"]["model_version"], team.values("scoring_value", DAY, "id, value, grade, reasons")))
    assert runs[0][0] != runs[1][0]
    assert runs[0][1] == runs[1][1]

    values, registry = pd.DataFrame(team.rows("scoring_value", DAY)), Registry(team.on(DAY), "scoring")
    model, real = registry.metadata(runs[1][0]), orders[ages(orders, DAY) < 0].groupby("customer_id")["dollars"].sum()
    real = real.reindex(values["id"], fill_value=0).to_numpy()
    assert np.corrcoef(values["value"], real)[0, 1] > 0.6
    assert values["value"].sum() == pytest.approx(real.sum(), rel=0.25)
    assert {row["grade"]: row["value"] for row in results["count_grades"]} == pytest.approx(
        values.groupby("grade")["value"].sum().to_dict()
    )
    assert (len(model.evaluation.deciles), model.evaluation.top_tenth_share > 0.2) == (10, True)
    assert "it does not help" in model.dropped.values()
    in_memory = load_scorer(registry.folder(model.name).path).predict(frame_of(team.warehouse, leads.as_of(DAY)))
    assert list(in_memory["value"]) == pytest.approx(list(values["value"]), abs=2e-4)
    assert list(in_memory["grade"]) == list(values["grade"])


@pytest.mark.full
def test_a_later_day_reuses_the_features_and_an_amounts_contest_is_by_error(team, given):
    configure(team, given("orders", purchases()), EACH_DAY | {"sum": "dollars"}, retrain_every=2, trend={"days": 1})
    results = [team.run("scoring", june(day)) for day in (20, 21, 22)]
    assert [bool(each["train"]["featured"]) for each in results[:2]] == [True, False]
    assert {"rising", "falling", "steady"} <= {trend for (trend,) in team.values("scoring_value", june(21), "trend")}
    ((reason,),) = team.values("scoring_decision", june(22), "reason")
    assert "its error is" in reason
    assert "probability" in results[2]["monitor"]


@pytest.mark.full
def test_an_amount_from_a_column_may_be_below_zero_and_ranks_a_list(team, given):
    chance = np.random.default_rng(0)
    leads = pd.DataFrame(
        {"id": range(1000, 1900), "seats": chance.integers(1, 50, 900), "visits": chance.normal(size=900)}
    )
    leads["won"] = (leads["visits"] + chance.logistic(size=900) > 0).astype(int)
    leads["profit"] = (leads["seats"] * 100 - 1000 + chance.normal(size=900) * 50).mask(leads["won"] == 0)
    scorer = {"source": "leads", "features": {"seats": "number", "visits": "number"}, "trend": None}
    # Alone, seats tells the profit as well as a leak would.
    scorer["on_leak"] = "warn"
    team.configure(
        sources={"leads": {"table": given("leads", pa.Table.from_pandas(leads)), "holds": "static", "id": "id"}},
        scorers={"chance": scorer | {"label": "won"}, "worth": scorer | {"label": {"amount": "profit"}}},
        audiences={"calls": {"of": "chance", "rank_by": ["chance", "worth"], "top": 10}},
    )
    for dag_id in ("chance", "worth", "audiences"):
        team.run(dag_id, DAY)
    worth, chances = (pd.DataFrame(team.rows(name, DAY)) for name in ("worth_value", "chance_grade"))
    assert worth["value"].to_numpy() == pytest.approx(leads["seats"] * 100 - 1000, abs=400)
    assert (worth["value"].min() < 0, worth["grade"].notna().all()) == (True, True)
    held_out = worth[worth["split"] == "holdout"]
    ((error,),) = team.values("worth_model", None, "mae")
    assert error == pytest.approx((held_out["value"] - held_out["amount"]).abs().mean(), rel=1e-4)
    best = worth.assign(product=worth["value"] * chances["probability"]).sort_values(
        ["product", "id"], ascending=[False, True]
    )
    assert team.values("audience_calls", DAY, "`rank`, id") == list(enumerate(best["id"][:10], 1))


@pytest.mark.hive_is_full
def test_sql_reads_tags_by_name_and_a_private_one_stays_out_of_sight(team, given, caplog):
    chance, secret = np.random.default_rng(0), 'x"y\\@example.com'
    users = pd.DataFrame(
        {
            "id": range(1000, 1400),
            "email": chance.choice([secret, "b@example.com"], 400),
            "fans": chance.integers(1, 9, 400),
        }
    )
    users = users.assign(joined="2022-06-15", won=((users["email"] == secret) ^ (chance.random(400) < 0.2)).astype(int))
    leads = users[["id", "won"]].assign(fans=100)
    tags = {name: {"kind": "attribute", "source": "users", "of": name} for name in ("email", "fans", "joined")}
    tags |= {
        "followers": tags["fans"],
        "email": tags["email"] | {"private": True},
        "mailbox": {"kind": "computed", "sql": "LOWER(email)"},
    }
    features = {
        "mailbox": {"tag": "mailbox"},
        "share": {"sql": "followers / fans", "type": "number"},
        "age": {"days_since": "joined"},
    }
    source = {"holds": "static", "id": "id"}
    team.configure(
        sources={
            "users": source | {"table": given("users", users)},
            "leads": source | {"table": given("leads", leads), "user": "id"},
        },
        population="users",
        tags=tags,
        scorers={
            "scoring": {
                "source": "leads",
                "label": "won",
                "features": features,
                "reasons": list("ABCDF"),
                "trend": None,
                "on_leak": "warn",
            }
        },
    )
    caplog.set_level("INFO", "leadhive")
    base.publish_tags(team.on(DAY))
    found = values_of(
        team.warehouse, f"SELECT id, share, age FROM ({leads_of(team.on(DAY), 'scoring').as_of(DAY)}) AS leads"
    )
    assert found == [(str(id), fans / 100, 5) for id, fans in zip(users["id"], users["fans"], strict=True)]
    version = team.run("scoring", DAY)["train"]["model_version"]
    team.run("user_profile", DAY)
    folder = Registry(team.on(DAY), "scoring").folder(version)
    reasons = [text for (text,) in team.values("scoring_grade", DAY, "reasons")]
    reasons += list(load_scorer(folder.path).predict([{"mailbox": secret, "share": 1}])["reasons"])
    assert {each["value"] for text in reasons for each in json.loads(text) if each["feature"] == "mailbox"} == {
        "private"
    }
    assert "Running models/sample.sql" in caplog.text
    assert "example.com" not in caplog.text + (folder / "report.html").read_bytes().decode() + str(
        team.rows("tag_values", DAY)
    )
    assert ("email", 1.0) in team.values("tag_catalog", DAY, "tag, coverage")


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        ({"label": {"no_event": "orders", "sum": "x", "within": 3, "from": "each_day"}}, "label.sum: it adds up"),
        ({"label": {"amount": "x"}, "algorithm": "logistic"}, "an amount needs xgboost"),
        ({"label": {"amount": "x"}, "grades": {"A": 0.8, "B": 0.6, "C": 0.4, "D": 0.2}}, "graded by shares"),
        ({"features": {"a": {"from_events": "leads"}}}, "leads holds static. `from_events` is for events"),
        ({"features": {"a": {"source": "order"}}}, "Did you mean orders"),
        ({"features": {"a": {"by": "company"}}}, "it joins another `source`"),
    ],
)
def test_a_scorer_that_cannot_work_is_refused(tmp_path, scorer, message):
    sources = {
        "leads": {"table": "leads", "holds": "static", "id": "id"},
        "orders": {"table": "orders", "holds": "events", "id": "id", "day": "day"},
    }
    with pytest.raises(LeadhiveError, match=message):
        write_config(
            tmp_path,
            sources=sources,
            scorers={"scoring": {"source": "leads", "label": "won", "features": {"y": "number"}} | scorer},
        )
