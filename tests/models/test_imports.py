"""Models of other libraries, imported and then run by the DAG."""

import lightgbm
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit

from leadhive import load_scorer
from leadhive.compiler import dump_linear, logistic_model
from leadhive.errors import LeadhiveError
from leadhive.models import manage_model
from leadhive.models.registry import Registry
from tests.compiler import libraries
from tests.support.leads import config
from tests.support.team import june

pytestmark = pytest.mark.hive_is_full

ROWS = libraries.TEXTS.assign(
    kind=libraries.TEXTS["kind"].cat.add_categories("new").mask(libraries.TEXTS.index < 50, "new")
)
LEADS = (
    ROWS.rename(columns={"x": "visits"})
    .astype({"kind": object})
    .assign(lead_id=ROWS.index + 10_000, converted=libraries.WON)
)


@pytest.fixture
def imported(team, given, tmp_path):
    table = given("leads", pa.Table.from_pandas(LEADS))

    def run(content, backend="sql", mapping=None):
        features = dict.fromkeys(["visits", "big", "code"], "number") | {"kind": "category"}
        settings = config(
            table, {"holds": "static", "day": None}, features=features, scoring=backend, reasons=list("ABCDF")
        )
        team.configure(**settings, uploads=str(tmp_path))
        (tmp_path / "theirs").write_bytes(content)
        params = {
            "file": "theirs",
            "trained_through": "2022-05-31",
            "mapping": {"x": "Visits"} if mapping is None else mapping,
        }
        version = manage_model.manage(team.on(june(1), scorer="scoring", action="import", **params))["model_version"]
        manage_model.manage(team.on(june(1), scorer="scoring", action="promote", version=version))
        return Registry(team.on(june(1)), "scoring").folder(version).path

    return run


@pytest.mark.parametrize(
    ("kind", "backend"),
    [
        ("lightgbm", "udf"),
        *(
            pytest.param(*each, marks=pytest.mark.full)
            for each in [
                ("histograms", "udf"),
                ("histograms", "sql"),
                ("decision tree", "transform"),
                ("logistic", "sql"),
            ]
        ),
    ],
)
def test_an_imported_model_scores_as_its_library_does(team, imported, kind, backend):
    if kind == "logistic":
        content = dump_linear(logistic_model(["x", "kind_a"], [0.5, -1], 0.2, fill=[3, 0]))
        expected = expit(0.2 + ROWS["x"].fillna(3) / 2 - (ROWS["kind"] == "a")).to_numpy()
    else:
        fitted, trained_on = libraries.KINDS[kind]()
        content, expected = libraries.file_of(fitted), libraries.native(fitted, ROWS[list(trained_on)])
    folder = imported(content, backend)
    team.run("scoring", june(1))
    graded, in_memory = team.rows("scoring_grade", june(1)), load_scorer(folder).predict(LEADS)
    assert [row["probability"] for row in graded] == pytest.approx(expected, abs=1e-6)
    assert [(row["grade"], row["reasons"]) for row in graded] == list(
        zip(in_memory["grade"], in_memory["reasons"], strict=True)
    )


@pytest.mark.full
def test_lightgbms_one_hot_names_get_their_spaces_back_and_swapped_classes_are_refused(imported):
    columns = pd.get_dummies(LEADS[["visits", "kind"]], dtype=float)
    theirs, swapped = (
        lightgbm.LGBMClassifier(n_estimators=20, verbose=-1).fit(columns, won)
        for won in (libraries.WON, 1 - libraries.WON)
    )
    found = load_scorer(imported(libraries.file_of(theirs.booster_), mapping={})).predict(LEADS)
    assert list(found["probability"]) == pytest.approx(theirs.predict_proba(columns)[:, 1], abs=1e-8)
    with pytest.raises(LeadhiveError, match="ranks these leads backwards"):
        imported(libraries.file_of(swapped.booster_), mapping={})


@pytest.mark.full
def test_a_model_that_does_not_fit_the_scorer_is_refused(imported):
    for kind, mapping, message in [
        ("lightgbm", {}, "reads x, which is no feature.*`mapping`"),
        ("lightgbm", {"y": "visits"}, "mapping: theirs reads no y"),
        ("extra trees", None, "does not give the probability"),
        ("gradient boosting", None, "cannot score these leads.*NaN"),
    ]:
        with pytest.raises(LeadhiveError, match=message):
            imported(libraries.file_of(libraries.KINDS[kind]()[0]), mapping=mapping)
