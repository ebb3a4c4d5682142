"""What a real viewer gets of private data and of files. The site's days were published while all was open."""

import re

import pytest
from playwright.sync_api import expect

from leadhive.audiences.export import export
from leadhive.lifecycle.registry import Registry
from leadhive.tags.schema import TagTables
from leadhive.warehouse.publishing import publish_rows
from tests.support.site import DAY, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


def with_a_private_label(site, **scorer):
    secret = {"kind": "attribute", "source": "leads", "of": "converted", "private": True}
    scorers = {"scoring": site.settings["scorers"]["scoring"] | scorer}
    return site.changed(tags=site.settings["tags"] | {"secret": secret}, scorers=scorers)


def answers(site, name):
    """For the viewer, and for the admin."""
    return [site.client(user).get("export", params={"name": name}).status_code for user in ("viewer", "admin")]


def test_the_scores_of_a_private_label_and_all_that_is_made_from_them_are_closed(site):
    viewer, admin = site.client("viewer"), site.client()
    closed = ["scores", "scores.csv", "models", "compare", "audience?of=scoring", "audience.csv?column=scoring"]
    closed += ["audience.csv?grade=scoring:A", "audience.csv?without=calls"]
    closed += [f"correlations?table={site.settings['sources']['leads']['table']}"]
    signs = {
        "user?id=u1": "<h2>scoring",
        "tag?name=hot": "scoring.grade =",
        "audiences": 'id="calls"',
        "audience": 'value="tag:hot"',
        "correlations": "Pearson correlation on",
    }
    with with_a_private_label(site):
        assert {route: loaded(viewer, route).status_code for route in closed} == dict.fromkeys(closed, 403)
        assert viewer.post("grade?scorer=scoring", json=[{"visits": 1, "channel": "call"}]).status_code == 403
        for route, sign in signs.items():
            assert [sign in loaded(user, route).text for user in (viewer, admin)] == [False, True], route
        assert "Users with the most common values" not in loaded(viewer, "tag", name="hot").text
        assert loaded(admin, "scores").status_code == 200


def test_opened_scores_still_keep_their_private_label(site):
    with with_a_private_label(site, private=False):
        headers = [loaded(site.client(user), "scores.csv").text.splitlines()[0] for user in ("viewer", "admin")]
    assert headers[0] == headers[1].replace(",label,", ",") != headers[1]


def test_what_an_earlier_model_made_of_a_private_tag_stays_off_the_pages(site):
    registry = Registry(site.team.on(DAY), "scoring")
    model = registry.metadata(registry.in_use(DAY))
    label = {"tag": "survey", "tags": {"survey": {"kind": "imported"}}}
    registry.write_metadata(model.model_copy(update={"definitions": model.definitions | {"label": label}}))
    try:
        with site.changed(tags=site.settings["tags"] | {"survey": {"kind": "imported", "private": True}}):
            assert len(loaded(site.client("viewer"), "scores.csv", grade="B").text.splitlines()) == 1
    finally:
        registry.write_metadata(model)
    assert len(loaded(site.client("viewer"), "scores.csv", grade="B").text.splitlines()) > 1


def test_a_file_is_restricted_unless_its_record_and_the_yaml_open_it(site):
    params = {"of": "users", "format": "csv", "since": None}
    export(site.team.on(DAY, name="cities", columns=["city"], **params))
    export(site.team.on(DAY, name="chosen", filter=[{"column": "city", "value": "北京"}], **params))
    cities, others = f"cities_{DAY}.csv", {name: tag for name, tag in site.settings["tags"].items() if name != "city"}
    assert [answers(site, cities), answers(site, f"chosen_{DAY}.csv")] == [[200, 200], [403, 200]]
    listed = site.client("viewer").get("upload").text
    assert [f"export?name={name}" in listed for name in (cities, f"chosen_{DAY}.csv")] == [True, False]
    with site.changed(audiences={}, tags=others):
        assert [answers(site, cities), answers(site, f"calls_{DAY}.csv")] == [[403, 200]] * 2
    with site.changed(tags=others | {"city": site.settings["tags"]["city"] | {"private": True}}):
        assert [answers(site, cities), answers(site, f"everyone_{DAY}.csv")] == [[403, 200], [200, 200]]


def test_a_project_offers_no_file_of_another_and_keeps_those_from_before_it_had_a_folder(site, tmp_path):
    with site.changed(database="other"):
        assert answers(site, f"everyone_{DAY}.csv") == [404, 404]
        assert "everyone" not in site.client().get("upload").text
    (tmp_path / (old := "old_2022-06-01.csv")).write_text("email\na@example.com\n")
    with site.changed(exports=str(tmp_path), artifacts=str(tmp_path / "_artifacts")):
        assert (answers(site, old), old in site.client().get("upload").text) == ([403, 200], True)
        (tmp_path / "other").mkdir()
        assert answers(site, old) == [404, 404]


def test_a_rare_value_that_was_stored_earlier_is_not_shown(site):
    run, table, viewer = site.team.on(DAY), TagTables(site.team.project).values, site.client("viewer")
    stored = site.team.rows("tag_values", DAY, "tag, value, users")
    publish_rows(
        run, table, [*stored, *({"tag": "city", "value": f"town{users}", "users": users} for users in (9, 10))]
    )
    try:
        # Another YAML, so that no page that was kept is used.
        with site.changed(owner="rare"):
            pages = [loaded(viewer, route).text for route in ("tag?name=city", "audience?of=users")]
    finally:
        publish_rows(run, table, stored)
    assert [("town9" in page, "town10" in page) for page in pages] == [(False, True)] * 2


@pytest.mark.full
def test_airflows_own_pages_show_a_viewer_no_value_of_a_private_tag(site, team, given):
    users = {"table": given("users", {"id": ["a", "b"], "illness": ["qqgout", "qqflu"]}), "holds": "static", "id": "id"}
    team.configure(sources={"users": users}, population="users", start_date=str(DAY), dag_prefix="clinic_")
    tags = {"has_gout": {"kind": "rule", "when": "illness = 'qqgout'"}}
    illness, dag_id, seen = {"kind": "attribute", "source": "users", "of": "illness"}, "clinic_user_tags", {}
    with site.browser("viewer") as tab:
        for is_private in (False, True):
            with site.showing(team, scorers={}, tags=tags | {"illness": illness | {"private": is_private}}):
                site.airflow.parse(dag_id)
                site.airflow.unpause(dag_id)
                site.airflow.finished(dag_id, "scheduled")
                run_id = site.airflow.trigger(dag_id)
                assert {run["state"] for run in site.airflow.finished(dag_id, "manual")} == {"success"}
                page = f"{site.url}/dags/{dag_id}/runs/{run_id}/tasks/publish_tags"
                # The page draws only the lines in view, so the log is taken as it reaches the browser.
                with tab.expect_response(re.compile(r"/logs/1")) as log:
                    tab.goto(page)
                assert "Running warehouse/create_scratch.sql" in log.value.text()
                seen[is_private] = ["qqgout" in log.value.text()]
                with tab.expect_response(re.compile(r"/taskInstances/publish_tags(/-1)?$")) as fields:
                    tab.goto(f"{page}/rendered_templates")
                expect(tab.get_by_role("row").filter(has_text="derive_sql")).to_contain_text("-- tags/derive.sql")
                seen[is_private].append("qqgout" in fields.value.text())
    site.airflow.parse("scoring")
    assert seen == {False: [True, True], True: [False, False]}
