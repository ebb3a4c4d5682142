import json

import pytest

from tests.support.site import DAY, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


def test_posted_leads_get_the_grades_of_the_dag(site):
    leads = site.team.rows("leads", DAY, "lead_id, visits, channel")
    answer = site.client("viewer").post("grade?scorer=scoring", json=leads).json()
    for found, graded in zip(answer["leads"], site.team.rows("scoring_grade", DAY), strict=True):
        assert (found["probability"], found["grade"]) == (
            pytest.approx(graded["probability"], abs=1e-8),
            graded["grade"],
        )
        assert graded["reasons"] is None or found["reasons"] == json.loads(graded["reasons"])
        assert answer["model_version"] == graded["model_version"]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ('[{"visits": 1}]', 422, "The leads lack channel"),
        ('[{"visits": [1], "channel": "a"}]', 422, "visits takes a single value"),
        ('{"visits": 1}', 400, "Send a JSON list"),
        pytest.param("[" * 100_000, 400, "Send a JSON list", id="nested"),
        pytest.param(json.dumps([{}] * 1001), 413, "up to 1,000 leads", id="many"),
        pytest.param(" " * 2_000_001, 413, "up to 2,000,000 bytes", id="long"),
    ],
)
def test_a_bad_request_is_refused_in_json(site, body, status, message):
    answer = site.client().post("grade?scorer=scoring", content=body)
    assert (answer.status_code, message in answer.json()["detail"]) == (status, True)


@pytest.mark.full
def test_models_compares_two_versions(site):
    ((version,),) = site.team.values("scoring_grade", DAY, "DISTINCT model_version")
    page = loaded(site.client("viewer"), "compare", scorer="scoring", first=version, second=version).text
    counts = site.team.values("scoring_gradecount", DAY, "leads")
    assert all(f'<td class="number chosen">{leads}</td>' in page for (leads,) in counts if leads)
    assert 'id="quality"' in page
