"""Reading and clicking the pages in Chromium."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def cells(table):
    expect(table).to_be_visible()
    return [[cell.strip() for cell in row.locator("td").all_inner_texts()] for row in table.locator("tr:has(td)").all()]


def go(frame, name):
    frame.get_by_role("link", name=name, exact=True).first.click()
