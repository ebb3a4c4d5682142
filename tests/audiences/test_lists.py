import numpy as np
import pandas as pd
import pytest

from leadhive.audiences import entered, steps
from leadhive.audiences.effect import effect_of
from leadhive.audiences.portrait import portrait_of
from leadhive.audiences.schema import AudienceTables
from leadhive.errors import LeadhiveError
from leadhive.tags.schema import TagTables
from leadhive.training import conversion
from leadhive.warehouse.publishing import publish_as_it_stands, publish_rows
from leadhive.warehouse.tables import ensure
from leadhive.warehouse.writing import overwrite, rows_query
from tests.support.sales import TODAY, YESTERDAY, is_held_back, leads_on, records
from tests.support.team import in_order, june, values_of, write_config

OPTED_OUT = {"filter": [{"tag": "opted_out", "value": True}]}


@pytest.mark.template(
    "audiences/keys.sql",
    "macros/audiences.sql",
    "audiences/ranked.sql",
    "audiences/listed.sql",
    "audiences/control.sql",
)
def test_a_call_list_has_the_best_new_open_leads_of_each_owner(sales, team):
    conditions = [
        {"scorer": "scoring", "grades": ["A", "B", "C"]},
        {"any": [{"column": "seats", "op": ">", "value": 9}, {"tag": "fans", "op": "<", "value": 20}]},
    ]
    chosen = {"only_open": True, "without": "opted_out", "top": 15, "per": "owner", "only_new": True, "control": 0.2}
    sales.declare(
        opted_out=OPTED_OUT, calls={"of": "scoring", "filter": conditions, "columns": ["note", "fans"], **chosen}
    )

    def members(day):
        leads = sales.on(day).query("grade < 'D' and (seats > 9 or fans < 20) and split == 'open' and not opted_out")
        leads = leads.assign(is_called=~is_held_back(leads["id"], "calls", 0.2))
        leads["rank"] = leads.groupby("owner", dropna=False)["is_called"].cumsum() + ~leads["is_called"]
        return leads[leads["rank"] <= 15]

    built = steps.build(team.on(TODAY), "calls")
    new = members(TODAY)[~members(TODAY)["id"].isin(members(YESTERDAY)["id"])]
    assert built["columns"] == ["rank", "id", "grade", "probability", "owner", "note", "fans"]
    listed = team.rows("audience_calls", TODAY, ", ".join(f"`{name}`" for name in built["columns"]))
    assert listed == in_order(records(new[new["is_called"]][built["columns"]]))
    assert (built["members"], built["held_back"]) == (len(members(TODAY)), (~new["is_called"]).sum())
    assert 0 < built["held_back"] < built["rows"] < members(TODAY)["is_called"].sum()


@pytest.mark.template("models/any_open.sql")
def test_users_are_ranked_by_a_product_with_their_best_open_lead(sales, team):
    sales.declare(best={"rank_by": ["scoring", "fans"], "top": 3})
    sales.build()
    worth = sales.on(TODAY).query("split == 'open'").drop_duplicates("user_id")
    worth = worth.eval("worth = probability * fans").nlargest(3, "worth")
    assert team.values("audience_best", TODAY, "`rank`, user_id") == list(enumerate(worth["user_id"], 1))


@pytest.mark.template("audiences/entered.sql", "audiences/effect.sql")
@pytest.mark.parametrize("effect", [0.15, 0])
@pytest.mark.hive_is_full
def test_the_interval_covers_a_planted_effect(unpublished, effect):
    sales, before, after = unpublished, leads_on(YESTERDAY, 6000), leads_on(TODAY, 6000)
    is_member, is_held = (before["split"] == "open") & (before["grade"] < "D"), is_held_back(before["id"], "calls", 0.3)
    won = np.random.default_rng(5).random(6000) < before["probability"] / 2 + effect * (is_member & ~is_held)
    sales.publish(pd.concat([before, after.assign(won=won.astype("Int64"), split="train")]))
    sales.declare(calls={"of": "scoring", "filter": [{"scorer": "scoring", "grades": list("ABC")}], "control": 0.3})
    assert "effect" not in effect_of(sales.build(YESTERDAY), "calls")
    (found,) = steps.summarize(sales.build(TODAY))
    groups = [won[is_member & (is_held == side)] for side in (False, True)]
    counts = [found[name] for name in ("ever_listed", "listed_won", "ever_held_back", "held_back_won")]
    assert counts == [count for group in groups for count in (len(group), group.sum())]
    assert found["effect_low"] < effect < found["effect_high"]
    assert (found["effect_low"] > 0) == bool(effect)


@pytest.mark.template("audiences/entered.sql")
@pytest.mark.hive_is_full
def test_who_has_entered_is_the_same_from_the_cache_and_after_a_day_is_redone(sales, team, monkeypatch):
    monkeypatch.setattr(entered, "UNCACHED_DAYS", 2)
    sales.declare(calls={"of": "scoring", "control": 0.3})
    tables, days = AudienceTables(team.project), [june(day) for day in (1, 2, 4, 5)]
    ensure(team.warehouse, tables.control)

    def write(day, *ids):
        rows = [{"id": each, "is_held_back": int(each == "b"), "control": 0.3} for each in ids]
        with entered.redoing_control(team.on(day), "calls"):
            query = rows_query(team.warehouse, tables.control, rows)
            overwrite(team.warehouse, tables.control, {"p_date": day, "audience": "calls"}, query)
        publish_as_it_stands(team.on(day), tables.listed("calls").name)

    def found(count):
        query = entered.entered(team.on(days[count - 1]), "calls", days[:count])
        rows = values_of(team.warehouse, f"SELECT id, starts_on, is_held_back FROM ({query}) AS everyone")
        return "2022-06-01" in query, [(id_, int(day[-1]), held) for id_, day, held in rows]

    for day, ids in zip(days, ("a", "ab", "c", "bd"), strict=True):
        write(day, *ids)
    assert found(3) == (False, [("a", 1, 0), ("b", 2, 1), ("c", 4, 0)])
    assert found(4) == (False, [("a", 1, 0), ("b", 2, 1), ("c", 4, 0), ("d", 5, 0)])
    write(days[1], "d")
    assert found(4) == (False, [("a", 1, 0), ("b", 5, 1), ("c", 4, 0), ("d", 2, 0)])
    assert found(2) == (True, [("a", 1, 0), ("d", 2, 0)])


def test_the_interval_misses_one_time_in_twenty():
    assert conversion.difference((56, 70), (48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)  # Newcombe, 1998
    chance = np.random.default_rng(0)
    intervals = [
        conversion.difference((chance.binomial(900, 0.2), 900), (chance.binomial(100, 0.1), 100)) for _ in range(4000)
    ]
    assert np.mean([low < 0.1 < high for _, low, high in intervals]) == pytest.approx(0.95, abs=0.015)


@pytest.mark.template("audiences/compared.sql", "audiences/in_order.sql")
def test_a_portrait_says_how_an_audience_differs(sales, team):
    sales.declare(few={"filter": [{"tag": "fans", "op": "<", "value": 25}], "rank_by": "fans", "columns": ["fans"]})
    ensure(team.warehouse, values := TagTables(team.project).values)
    publish_rows(team.on(TODAY), values, [{"tag": tag, "value": "1", "users": 1} for tag in ("fans", "opted_out")])
    found = portrait_of(team.on(TODAY), team.project.audiences["few"], with_tags=True)
    assert (found.size, found.everyone, found.sample[:2]) == (25, 100, [(1, "u24", 24), (2, "u23", 23)])
    assert [(each.trait.name, each.inside, each.outside) for each in found.differences] == [
        ("fans", 12, 62),
        ("opted_out", pytest.approx(4 / 25), pytest.approx(11 / 75)),
    ]


@pytest.mark.parametrize(
    ("audience", "message"),
    [
        ({"of": "scorin"}, "audiences.list.of: there is nothing called scorin to list. Did you mean scoring"),
        ({"top": 5}, "audiences.list.rank_by: say which users are the best"),
        ({"only_open": True}, "only a scorer's leads are open"),
        ({"control": 0.1}, "audiences.list.outcome: name the scorer"),
        ({"without": "list"}, "leave each other out"),
        ({"of": "scoring", "filter": [{"tag": "fans", "value": 1}]}, "not linked to users"),
        ({"to": [{"ftp": "x"}]}, "a destination has one of the keys"),
        ({"to": [{"email": ["a@example.com\nBcc: b@example.com"]}]}, "audiences.list.to.0.email"),
        ({"to": [{"http": "crm", "row": {"mail": "{{ email }}"}}]}, "the list has no column email"),
        ({"to": [{"http": "crm", "body": {"a": 1}}]}, "it needs .* in the place of the rows"),
        ({"to": [{"file": "csv"}, {"file": "csv"}]}, "it is there twice"),
    ],
)
def test_a_bad_audience_is_refused_by_its_key(tmp_path, audience, message):
    source = {"table": "app.users", "holds": "static", "id": "id"}
    with pytest.raises(LeadhiveError, match=message):
        write_config(
            tmp_path,
            sources={"users": source, "leads": source},
            population="users",
            tags={"fans": {"kind": "attribute", "source": "users", "of": "fans"}},
            scorers={"scoring": {"source": "leads", "label": "won", "features": {"x": "number"}}},
            audiences={"list": audience},
        )
