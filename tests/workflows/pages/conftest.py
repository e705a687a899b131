import pytest

from tests.tools import need_module, need_program

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="package")
def browser():
    path = need_program("chromium", "chromium-browser", "google-chrome", hint="apt install chromium")
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, since opening a tab costs more than most of them do."""
    tab = browser.new_context(offline=True).new_page()
    tab.set_default_timeout(15_000)
    return tab


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page from a file. The test fails if the page asks for anything else or writes to the console."""
    path, requests, complaints = tmp_path / "page.html", [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(str(error)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(html, width=1400):
        path.write_text(html, "utf-8")
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(path.as_uri())
        try:
            tab.wait_for_selector(".box")
        finally:
            assert not complaints
        return tab

    yield visit
    tab.evaluate("() => { Storage.prototype.setItem = () => {}; localStorage.clear(); }")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not complaints
    assert set(requests) == {path.as_uri()}


@pytest.fixture
def no_compilers(monkeypatch):
    """For tests of the page alone: compiling would be most of their time."""
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr("treeflash.workflows.report.size.CHIPS", {})
