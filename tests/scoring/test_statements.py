"""Input rows and expected rows for the statements of a scorer."""

import hashlib
import itertools
import math
import zlib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from leadhive import paths
from leadhive.config.scorers import GRADES, Bounds, TopShares
from leadhive.errors import LeadhiveError
from leadhive.features.examples import leads_of
from leadhive.lifecycle.sampling import draw, fetch_share
from leadhive.lifecycle.schema import ScorerTables
from leadhive.saved.encoding import Encoder, Input, fit_inputs, matrix
from leadhive.saved.fitted import Calibration
from leadhive.saved.labels import Amount, Classes, Won, grade_places
from leadhive.saved.scores import SCORE_MACROS, score_columns
from leadhive.saved.versions import Metadata
from leadhive.scoring.grade_counts import publish_counts, publish_grades
from leadhive.scoring.grading import grade_columns, lower_bounds
from leadhive.scoring.results import Counts
from leadhive.templating.rendering import macros, render
from leadhive.warehouse.tables import ensure
from tests.support.leads import config
from tests.support.team import in_order, june, values_of
from tests.support.texts import AWKWARD

BOUNDS = [0.8, 0.6, 0.4, 0.2]
VERSION = Metadata.model_construct(origin="calendar")


@pytest.fixture
def query(given):
    return lambda name, rows: f"SELECT * FROM {given(name, rows)}"


@pytest.fixture
def result(warehouse):
    return lambda template, **variables: values_of(warehouse, warehouse.render(template, **variables))


@pytest.mark.template("models/encode.sql")
@pytest.mark.parametrize("one_hot", [False, True])
def test_sql_encodes_as_training_did(warehouse, query, one_hot):
    trained_on = pd.DataFrame({"kind": [*AWKWARD * 10, "rare", None], "size": [1.0] * 91 + [None]})
    inputs = fit_inputs(trained_on, {"kind": "category", "size": "number"}, one_hot=one_hot)
    scored = pd.DataFrame({"kind": [*AWKWARD, "rare", "unseen", None], "size": [*range(11), None]})
    rows = query("leads", scored.assign(id=range(12)))
    found = warehouse.rows("models/encode.sql", rows=rows, encoder=Encoder(inputs), keep=[], shown={})
    found = pd.DataFrame(found).sort_values("id")[[each.name for each in inputs]].to_numpy(float)
    np.testing.assert_array_equal(found, matrix(inputs, scored))
    if not one_hot:
        np.testing.assert_array_equal(found[:, 0], [*map(sorted(AWKWARD).index, AWKWARD), 9, 9, np.nan])


@pytest.mark.template("models/encode.sql")
def test_letter_case_counts_only_where_the_model_tells_two_spellings_apart(result, query):
    trained_on = pd.DataFrame({"kind": ["Événement"] * 6 + ["ÉVÉNEMENT"] * 5 + ["Mail"] * 10})
    (learned,) = fit_inputs(trained_on, {"kind": "category"}, one_hot=False)
    assert learned.categories == ["Mail", "Événement"]
    inputs = [learned, Input(name="f1", feature="size", kind="code", categories=["m", "M", "L"])]
    scored = pd.DataFrame({"id": [1, 2, 3], "kind": ["événement", "MAIL", "fax"], "size": ["M", "m", "l"]})
    found = result("models/encode.sql", rows=query("leads", scored), encoder=Encoder(inputs), keep=[], shown={})
    assert [list(row[1:]) for row in found] == matrix(inputs, scored).tolist() == [[1, 1], [0, 0], [2, 3]]


@pytest.mark.template("models/probabilities.sql", "macros/scores.sql")
def test_margins_become_calibrated_probabilities(result, given):
    margins = np.array([-800, -1.5, 0, 0.3, 1, 800])
    table = given("margins", {"id": range(7), "margin": [*margins, None]})

    def scores(table, kind, calibration):
        columns = score_columns(macros(SCORE_MACROS), kind, calibration)
        return result("models/probabilities.sql", margins=table, keep=[], **columns)

    for settings in ({}, {"of_rate": True}):
        calibration = Calibration(slope=1.3, intercept=-0.2, **settings)
        found = [row[2] for row in scores(table, Won(), calibration)]
        assert found == pytest.approx([*calibration.scores(margins), None], abs=1e-9)
    table = given("classes", {"id": [1, 2], "margin_0": [0.0, 900.0], "margin_1": [2.0, 0.0], "margin_2": [1.0, 900.0]})
    assert scores(table, Classes("abc"), None) == [(1, 1, pytest.approx(softmax([0, 2, 1])[1], abs=1e-9)), (2, 0, 0.5)]


def graded(team, predicted, reasons_query=None, **scorer):
    settings = config("crm.leads", **scorer)
    settings["sources"]["orders"] = {"table": "crm.orders", "holds": "events", "id": "id", "day": "dt"}
    team.configure(**settings)
    columns = grade_columns(
        leads_of(team.on(june(9)), "scoring"), VERSION, BOUNDS, has_joined_reasons=bool(reasons_query)
    )
    return team.warehouse.render(
        "models/grade.sql", predicted=predicted, explained=reasons_query, moved=None, version="v1", **columns
    )


@pytest.mark.template("models/grade.sql")
def test_leads_from_before_since_are_neither_open_nor_trained_on(team, query):
    starts = {"old": (1, None), "old_winner": (1, 1), "young": (9, None)}
    predicted = [
        {"id": id_, "score": 0.5, "starts_on": str(june(day)), "label": label, "user_id": "u"}
        for id_, (day, label) in starts.items()
    ]
    label = {"no_event": "orders", "within": 4, "from": "created", "since": june(2)}
    rows = team.warehouse.fetch(graded(team, query("predicted", predicted), label=label, trend=None))
    assert {row["id"]: row["split"] for row in rows} == {"old": "old", "old_winner": "old", "young": "open"}


@pytest.mark.template("models/grade.sql", "macros/grades.sql")
def test_probability_on_a_boundary_gets_the_higher_grade_and_null_gets_none(team, query):
    predicted = {
        "id": list("abcdefg"),
        "score": [0.8, 0.799999999, 0.6, 0.4, 0.2, 0.19, None],
        "earlier_score": [None, 0.5, 0.7, 0.41, 0.2, 0.19, None],
        "label": [1, 0, None, 1, 0, 0, None],
        "user_id": list("uuuuuuu"),
    }
    reasons = query("reasons", {"id": ["a"], "reasons": ["[]"]})
    found = values_of(team.warehouse, graded(team, query("predicted", predicted), reasons, reasons=["A"]))
    split = {id_: "holdout" if zlib.crc32(id_.encode()) % 5 == 0 else "train" for id_ in "abdef"}
    assert [row[:10] for row in found] == [
        ("a", 0.8, 1, "A", 1, split["a"], "v1", "[]", "new", "u"),
        ("b", 0.799999999, 1, "B", 0, split["b"], "v1", None, "rising", "u"),
        ("c", 0.6, 1, "B", None, "open", "v1", None, "falling", "u"),
        ("d", 0.4, 0, "C", 1, split["d"], "v1", None, "steady", "u"),
        ("e", 0.2, 0, "D", 0, split["e"], "v1", None, "steady", "u"),
        ("f", 0.19, 0, "F", 0, split["f"], "v1", None, "steady", "u"),
        ("g", None, None, None, None, "open", "v1", None, "new", "u"),
    ]
    assert [GRADES[place] for place in grade_places(np.array(predicted["score"][:6]), BOUNDS)] == list("ABBCDF")
    with_reasons = query("scored", predicted | {"reasons": list("abcdefg")})
    found = values_of(team.warehouse, graded(team, with_reasons, reasons=["A", "C"]))
    assert [row[7] for row in found] == ["a", None, None, "d", None, None, None]
    ruled = query("ruled", predicted | {"leadhive_override": ["FFa", "ABb", "CFc", "ABd", "CFe", None, None]})
    found = values_of(team.warehouse, graded(team, ruled, overrides=[{"when": "TRUE", "grade": "F"}]))
    assert [(row[3], *row[10:12]) for row in found[:6]] == [
        *map(tuple, ["FAa", "BBb", "CBc", "BCd", "DDe"]),
        ("F", "F", None),
    ]


@pytest.mark.template("models/classify.sql")
def test_classes_get_their_names_and_the_newest_rows_are_held_out(result, query):
    rows = {"id": ["a", "b", "c"], "predicted_class": [1, 0, 0], "score": [0.5, 0.6, 0.7], "label": [0, 1, None]}
    rows |= {"starts_on": ["2022-06-01", "2022-06-03", "2022-06-03"], "user_id": list("uvw")}
    sql = macros("macros/grades.sql")
    variables = {
        "classes": ["it's", "北京"],
        "version": "v1",
        "split": sql.split(sql.is_held_out("2022-06-02", []), None, None),
    }
    assert result("models/classify.sql", predicted=query("scored", rows), **variables) == [
        ("a", "北京", 0.5, "it's", "train", "v1", "u"),
        ("b", "it's", 0.6, "北京", "holdout", "v1", "v"),
        ("c", "it's", 0.7, None, "open", "v1", "w"),
    ]


@pytest.mark.template("models/share_bounds.sql")
def test_shares_are_of_the_open_leads_and_keep_equal_probabilities_together(team, query):
    scores = [0.9, 0.8, 0.7, 0.7, 0.7, 0.7, 0.3, 0.2, 0.1, 0.05]
    predicted = query("predicted", {"score": [*scores, *[0.95] * 10], "label": [None] * 10 + [1] * 10})
    team.configure(**config("crm.leads"))
    leads, shares = leads_of(team.on(june(9)), "scoring"), TopShares(top=Bounds(A=0.01, B=0.3, C=0.5, D=0.8))
    counts = Counts(row_count=20, checksum=0, without_score=0, open_leads=10)
    assert lower_bounds(leads, shares, predicted, counts) == [1e300, 0.8, 0.7, 0.2]


@pytest.mark.template("models/count_grades.sql", "models/top_leads.sql")
def test_all_five_grades_are_counted_and_their_best_leads_kept(team, query, caplog):
    chance = np.random.default_rng(0)
    # Many ties, no C or D, and fewer of B than a page shows.
    probability = np.concatenate(
        [chance.uniform(0.8, 1, 900), chance.uniform(0.6, 0.8, 50), chance.uniform(0, 0.2, 550)]
    )
    leads = pd.DataFrame({"id": [f"lead{number}" for number in range(1500)], "probability": probability.round(2)})
    leads["grade"] = np.repeat(list("ABF"), [900, 50, 550])
    leads["split"] = chance.choice(["open", "train", "holdout"], 1500)
    leads["label"] = pd.Series(chance.integers(0, 2, 1500), dtype="Int64").mask(leads["split"] == "open")
    leads = leads.assign(predicted=1, model_version="v", reasons="[]", trend="new", user_id="u")
    leads = leads.assign(model_grade=leads["grade"], override="", changes="")
    team.configure(**config("crm.leads"))
    tables, run = ScorerTables(team.project, "scoring"), team.on(june(1))
    ensure(team.warehouse, tables.grade, tables.gradecount, tables.top)
    rows = query("graded", leads)
    with pytest.raises(LeadhiveError, match="got 950 rows for 2022-06-01 instead of 1,500"):
        publish_grades(run, tables, f"{rows} WHERE grade <> 'F'", 1500)
    assert not team.published("scoring_grade")
    publish_grades(run, tables, rows, 1500)

    caplog.clear()
    with caplog.at_level("INFO", "leadhive.warehouse.session"):
        counts = publish_counts(run, tables)
        assert "Running models/count_grades.sql" not in caplog.text
        # As when the task is cleared later.
        assert publish_counts(run, tables) == counts
        assert "Running models/count_grades.sql" in caplog.text

    for grade, found in zip("ABCDF", counts, strict=True):
        own = leads[leads["grade"] == grade]
        held_out = own["label"][own["split"] == "holdout"]
        rate = pytest.approx(held_out.mean()) if len(own) else None
        assert list(found.values()) == [grade, len(own), sum(own["split"] == "open"), len(held_out), rate]
    ranked = leads.sort_values(["probability", "id"], ascending=[False, True])
    best = ranked.groupby(["grade", ranked["split"] == "open"]).head(100)
    assert [id_ for (id_,) in team.values("scoring_top", june(1), "id")] == sorted(best["id"])

    (own := team.folder / "sql" / "models" / "count_grades.sql").parent.mkdir(parents=True)
    own.write_text((paths.SQL / "models" / own.name).read_text().replace("GROUP BY", "WHERE grade <> 'F' GROUP BY"))
    team.configure(**config("crm.leads"))
    with team.session(june(1)) as run:
        publish_grades(run, tables, rows, 1500)
        assert [row["leads"] for row in publish_counts(run, tables)] == [900, 50, 0, 0, 0]


@pytest.mark.template("models/check_predicted.sql", "models/predicted.sql", "models/earlier_scores.sql")
@pytest.mark.template("models/to_explain.sql", "models/first_leads.sql")
def test_predictions_are_checked_and_joined(result, query):
    broken = query("broken", {"leadhive_fingerprint": range(5), "score": [0.0, 1.0, math.nan, None, 1.1]})
    among = {"is_open": "leadhive_fingerprint < 2", "lowest_b": 0.6, "has_moved": "leadhive_fingerprint > 1"}
    found = [result("models/check_predicted.sql", predicted=broken, kind=kind, **among) for kind in (Won(), Amount())]
    assert found == [[(5, 10, 3, 2, 1, 3)], [(5, 10, 2, 2, 1, 3)]]
    today = query("today", {"id": ["a", "b"], "score": [0.7, 0.1]})
    rows = query("earlier", {"id": ["a", "z"], "score": [0.5, 0.9]})
    for earlier, expected in [
        (render("models/earlier_scores.sql", rows=rows, is_published=True, column="score"), [0.5, None]),
        (render("models/earlier_scores.sql", rows=f"{rows} UNION ALL {rows}", is_published=False), [0.5, None]),
        (None, [0.7, 0.1]),
    ]:
        found = result("models/predicted.sql", today=today, has_reasons=False, earlier=earlier, never_change=True)
        assert found == [("a", 0.7, None, expected[0]), ("b", 0.1, None, expected[1])]
    featured = query("featured", {"id": list("abc"), "x": [1.0, 2.0, 3.0], "leadhive_fingerprint": [1, 2, 0]})
    scored = query("scored", {"id": list("abcd"), "score": [0.7, 0.1, 0.9, 0.9], "leadhive_fingerprint": [1, 2, 3, 4]})
    found = result(
        "models/to_explain.sql", featured=featured, predicted=scored, features=["x"], bounds=BOUNDS, grades=["A", "B"]
    )
    assert found == [("a", 1.0, 0), ("c", 3.0, 1), ("d", None, 1)]
    assert result("models/first_leads.sql", rows=today, columns=["id"], limit=1) in ([("a",)], [("b",)])


@pytest.mark.template("models/fingerprinted.sql", "models/changed_leads.sql")
def test_every_change_to_a_lead_changes_its_fingerprint(result, query, given):
    values = [None, 0.0, 1.0, 1.0 + 1e-12]
    rows = [
        {"id": id_, "label": label, "x": x, "y": y, "kind": kind}
        for id_, label, x, y, kind in itertools.product("ab", [None, 0], values, values, [None, "m", "M"])
    ]
    found = result("models/fingerprinted.sql", rows=query("leads", rows), numbers=["x", "y"], texts=["kind"])
    assert len({row[-1] for row in found}) == len(rows)
    flagged = given("flagged", {"id": ["a", "b"], "leadhive_changed": [0, 1]})
    assert result("models/changed_leads.sql", table=flagged) == [("b",)]


@pytest.mark.template("models/sample.sql", "models/label_counts.sql")
def test_a_sample_is_bounded_keeps_the_rare_label_and_is_weighted_back(warehouse, result, query):
    ids = [f"lead{number}" for number in range(2000)]
    rows = query("leads", {"id": ids, "starts_on": ["2022-06-01"] * 2000, "label": [1] * 100 + [0] * 1900})
    assert result("models/label_counts.sql", rows=rows) == [(0, 1900), (1, 100)]
    by_hash = sorted(ids[100:], key=lambda id_: hashlib.md5(id_.encode()).hexdigest())
    # The hash takes fewer rows than the first cap allows, and more than the second.
    for cap, lost in ((700, 592), (300, 200)):
        sample = draw(warehouse, rows, {}, {0: 1900, 1: 100}, cap, by_time=False)
        assert set(sample.rows["id"]) == {*ids[:100], *by_hash[:lost]}
    assert [sample.weights[sample.labels == label].sum() for label in (0, 1)] == pytest.approx([1900, 100])


@pytest.mark.template("models/sampled.sql")
def test_a_share_of_the_leads_is_repeatable(warehouse, query):
    ids = [f"lead {number}" for number in range(2000)]
    found = fetch_share(warehouse, query("leads", {"id": ids, "x": np.arange(2000.0)}), {"x": "number"}, 0.25)
    chosen = [number for number, id_ in enumerate(ids) if hashlib.md5(id_.encode()).hexdigest() < "4"]
    assert sorted(found["x"]) == chosen


@pytest.mark.template("models/not_labelled_in.sql")
def test_rows_that_had_a_label_earlier_are_left_out(result, query):
    rows, earlier = query("now", {"leadhive_key": list("abc")}), query("earlier", {"leadhive_key": list("bz")})
    assert result("models/not_labelled_in.sql", rows=rows, earlier=earlier) == [("a",), ("c",)]


@pytest.mark.template("models/outcomes.sql", "models/scored_on.sql")
@pytest.mark.template("models/model_of_day.sql", "models/used_versions.sql")
def test_published_grades_are_followed_up(warehouse, result, given, query):
    graded = {
        "id": list("abcda"),
        "user_id": list("uvwxu"),
        "grade": list("AAAFB"),
        "split": ["open", "open", "open", "train", "open"],
        "model_version": ["v1"] * 4 + ["v2"],
        "p_date": ["2022-06-01"] * 4 + ["2022-06-02"],
    }
    table, results = given("graded", graded, "p_date"), query("results", {"id": list("abd"), "label": [1, 0, 1]})
    label = SimpleNamespace(is_each_day=False)
    outcomes = warehouse.rows("models/outcomes.sql", table=table, days=[june(1)], results=results, label=label)
    assert in_order(outcomes) == [
        {"graded_on": "2022-06-01", "grade": "A", "leads": 3, "won": 1, "lost": 1, "conversion_rate": 1 / 3}
    ]
    assert result("models/scored_on.sql", table=table, days=[june(2)]) == [("a", "u", "2022-06-02")]
    assert result("models/model_of_day.sql", table=table, day=june(2)) == [("v2",)]
    assert result("models/used_versions.sql", table=table) == [("v1",), ("v2",)]
