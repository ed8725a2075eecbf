import shutil

import pytest


@pytest.fixture(scope="module")
def open_page():
    """Opens a file in Chromium, and fails on any error or use of the network."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)

        def open_page(path, *awaited):
            page, faults = browser.new_page(offline=True), []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent))
            page.goto(path.as_uri())
            for selector in awaited:
                page.wait_for_selector(selector)
            assert not faults
            return page

        yield open_page
