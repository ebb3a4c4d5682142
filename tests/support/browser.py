"""Reading and clicking the pages in Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import needs

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=60_000)


@contextmanager
def logged_in(url, user, password, theme="light"):
    """Through Airflow's form, and on leadhive's first page. No script may alert, and no request may leave Airflow."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs.program("chromium"), args=QUIET)
        page = browser.new_context(
            viewport={"width": 1400, "height": 900}, color_scheme=theme, timezone_id="America/New_York"
        ).new_page()
        page.set_default_timeout(60_000)
        trouble, origin = [], "/".join(url.split("/")[:3])
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith((origin, f"blob:{origin}")) or trouble.append(sent.url))
        page.goto(f"{url}/")
        page.locator("input[name=username]").fill(user)
        page.locator("input[name=password]").fill(password)
        page.locator("input[name=password]").press("Enter")
        page.get_by_role("link", name="leadhive", exact=True).click()
        yield page
        browser.close()
        assert trouble == []


def cells(table):
    expect(table).to_be_visible()
    return [[cell.strip() for cell in row.locator("td").all_inner_texts()] for row in table.locator("tr:has(td)").all()]


def go(frame, name):
    frame.get_by_role("link", name=name, exact=True).first.click()
