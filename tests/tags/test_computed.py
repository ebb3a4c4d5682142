"""Computed tags, expressions and families of statistics."""

import pytest

from leadhive.cli.yaml_checks import problems_with
from leadhive.errors import LeadhiveError
from leadhive.profiles import steps
from leadhive.tags import base
from tests.support.team import june, write_config

EVENTS = [
    ("a", 1, 9, "view", 2.5, 2),
    ("a", 3, 8, "Add to cart", 1.0, 3),
    ("a", 3, 7, "view", 4.0, 1),
    ("a", 3, 9, None, None, 1),
    ("b", 1, 1, "view", 3.0, 1),
]
SOURCE = {"holds": "events", "id": "id", "day": "day", "order_by": "second", "allow_missing_days": True}
STATISTIC = {"kind": "statistic", "source": "events"}
TAGS = {
    "events": STATISTIC | {"aggregate": "count", "for_each": {"kind": ["view", "Add to cart"]}, "windows": [1, 3]},
    "revenue": STATISTIC | {"aggregate": "sum", "of": {"sql": "price * quantity -- in euros"}},
    "last_kind": STATISTIC | {"aggregate": "last", "of": "kind"},
    "first_kind": STATISTIC | {"aggregate": "first", "of": {"sql": "UPPER(kind)"}, "window": 1},
    "kinds": STATISTIC | {"aggregate": "top", "of": "kind", "n": 2},
    "is_keen": {"kind": "rule", "when": "recent_share > 0.4"},
    "recent_share": {"kind": "computed", "sql": "events_view_1d / events_view_3d"},
    "label": {"kind": "computed", "sql": "CONCAT(last_kind, IF(is_keen, '!', '?'))"},
    "next_call": {"kind": "computed", "sql": "DATE_ADD('{{ ds }}', CAST(events_add_to_cart_3d AS INT))"},
    "worth": {"kind": "computed", "sql": "revenue * scoring.probability", "if_missing": "empty"},
}
SCORER = {
    "source": "population",
    "label": {"event": "events", "within": 1, "from": "each_day"},
    "features": {"all": {"from_events": "events"}},
}


@pytest.mark.template("aggregates/partial.sql", "aggregates/window.sql", "aggregates/by_value.sql", "tags/derive.sql")
@pytest.mark.hive_is_full
def test_tags_are_made_of_expressions_families_and_other_tags(team, given):
    rows = [
        dict(zip(("id", "day", "second", "kind", "price", "quantity"), (id, str(june(day)), *rest), strict=True))
        for id, day, *rest in EVENTS
    ]
    settings = {
        "sources": {"events": SOURCE | {"table": given("events", rows, "day")}},
        "population": "events",
        "scorers": {"scoring": SCORER},
    }
    team.configure(**settings, tags=TAGS)
    assert problems_with(team.on(june(3))) == []
    for step in (base.aggregate, base.publish_tags, steps.publish_profile):
        step(team.on(june(3)))
    assert team.values("user_profile", june(3), ", ".join(team.project.tags)) == [
        (0, 1, 0, 0, 3.0, "view", None, "view", False, 0.0, "view?", "2022-06-03", None),
        (1, 2, 1, 1, 12.0, "Add to cart", "VIEW", "view, Add to cart", True, 0.5, "Add to cart!", "2022-06-04", None),
    ]
    team.configure(**settings, tags=TAGS | {"revenue": STATISTIC | {"aggregate": "sum", "of": {"sql": "prize * 2"}}})
    assert problems_with(team.on(june(3)))[0].startswith("tags.revenue.of: the server refuses this SQL")


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (
            {"a": {"kind": "computed", "sql": "b + 1"}, "b": {"kind": "rule", "when": "a > 1"}},
            "these tags read each other",
        ),
        ({"a": {"kind": "computed", "sql": "absent / 2"}}, "there is no tag absent"),
        ({"a": {"kind": "computed", "sql": "SUM(user_id)"}}, "no query or aggregate"),
        ({"a": STATISTIC | {"aggregate": "decayed_sum"}}, "tags.a.half_life: decayed_sum needs it"),
        (
            {"a": STATISTIC | {"aggregate": "count", "for_each": {"kind": ["x y", "X-Y"]}}},
            "it gives a tag a_x_y, and so does",
        ),
    ],
)
def test_a_tag_that_cannot_be_made_is_refused(tmp_path, tags, message):
    with pytest.raises(LeadhiveError, match=message):
        write_config(tmp_path, sources={"events": SOURCE | {"table": "events"}}, population="events", tags=tags)
