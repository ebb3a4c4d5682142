from datetime import date

import pytest

from leadhive.local import demo_data
from tests.support import needs
from tests.support.command import leadhive


def test_the_generated_leads_age_and_close_and_keep_their_outcome():
    first, later = (demo_data.leads(date(2022, 6, day)).to_pandas().set_index("lead_id") for day in (1, 8))
    assert len(first) == len(later) == 100_000
    assert first["converted"].isna().groupby(first["signed_up_on"]).mean().iloc[::7].is_monotonic_increasing
    before, after = first["converted"].align(later["converted"], join="inner")
    assert (before == after)[before.notna()].all()
    assert set(after[before.isna()].fillna(-1)) == {-1, 0, 1}


@pytest.mark.full
@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_demo_grades_every_lead_and_tags_every_user(tmp_path):
    needs.program("java")
    # In a server of its own, since the demo's databases have fixed names.
    variables = {"LEADHIVE_HOME": tmp_path, "LEADHIVE_ENGINE": None}
    done = leadhive("demo", **variables)
    counts = {line.split()[0]: int(line.split()[1].replace(",", "")) for line in done.stdout.splitlines()[3:8]}
    assert (list(counts), sum(counts.values())) == (list("ABCDF"), 100_000)
    assert "The model beats calling newest first" in done.stdout
    assert "The call list has 80 open leads" in done.stdout
    assert done.stdout.count("@example.com") == 4
    assert "leak" not in done.stderr
    assert "10,000 generated users have 10 tags" in done.stderr
    days = leadhive("sql", "SELECT COUNT(DISTINCT p_date) FROM leadhive.lead_scoring_gradecount", **variables)
    assert days.stdout.split()[-1] == "3"


@pytest.mark.full
@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_real_time_demo_shows_rising_counters_and_syncs_them(tmp_path):
    needs.program("redis-server"), needs.program("mvn")
    lines = leadhive("demo", "--realtime", LEADHIVE_HOME=tmp_path, LEADHIVE_ENGINE=None).stdout.splitlines()
    counters = [int(line.split()[1]) for line in lines[2:-2]]
    assert counters == sorted(counters)
    assert counters[-1] > counters[0]
    assert "Sent 16,000 generated events, and synced 500 users" in lines[-2]
    assert list(tmp_path.glob("**/run/*.json")) == []
