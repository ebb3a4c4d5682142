"""What the pages say before and after an import."""

import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.command import eventually
from tests.support.site import DAY, form_token, loaded

pytestmark = [pytest.mark.slow, pytest.mark.hive_is_full]


def previewed(admin, content):
    """The preview's text, and its form."""
    sent = admin.post("upload", data={"token": form_token(admin), "tag": "survey"}, files={"file": ("a.csv", content)})
    text = loaded(admin, str(sent.url)).text
    return html.unescape(text), dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', text))


def ended(admin, form, **fields):
    url = str(admin.post("import", data={"mode": "replace", "day": str(DAY), **form, **fields}).url)
    return html.unescape(eventually(lambda: "<progress>" not in (text := admin.get(url).text) and text, pause=1))


def test_a_list_of_strangers_is_named_before_and_after_and_an_import_can_be_undone(site, tab):
    admin = site.client()
    text, form = previewed(admin, "user_id\n7\n8\n")
    assert "None of the first 2 ids is a user's" in text
    failed = ended(admin, form)
    assert "None of the 2 ids, such as '7', is a user's" in failed
    assert "accept" not in failed.partition("<main>")[2]
    assert 'id="report"' in ended(admin, form, accept="on")

    text, form = previewed(admin, "user_id\nu1\n")
    assert f"last replaced</a> on {DAY}" in text
    assert f"It changes nothing from {DAY} on" in ended(admin, form, day=str(DAY - timedelta(days=1)))

    def listed():
        return re.findall(r'name="undo" value="(\w+)"', loaded(admin, "imports", tag="survey").text)

    latest, *earlier = listed()

    # Both pages are opened first, as by two people.
    other = tab.context.new_page()
    for page in (tab, other):
        site.open(page, "imports?tag=survey")
        page.get_by_role("row").filter(has_text=latest).get_by_text("Undo").click()
    tab.get_by_role("button", name="Remove this import for good").click()
    expect(tab.get_by_text("The undoing is done")).to_be_visible(timeout=300_000)
    assert listed() == earlier
    # The import is gone, so a run of its own fails where the earlier one succeeded.
    other.get_by_role("button", name="Remove this import for good").click()
    expect(other.get_by_text("The undoing failed")).to_be_visible(timeout=300_000)


def test_a_refusal_names_the_pages_field_and_no_flag(site):
    text, _ = previewed(site.client(), "user_id\n北京用户\n".encode("gbk"))
    assert "the field “Encoding”" in text
    assert "--encoding" not in text


def test_a_file_with_only_a_header_cannot_be_imported(site):
    text, _ = previewed(site.client(), "user_id\n")
    assert ("No row of this file has an id" in text, "<button>Import</button>" in text) == (True, False)
