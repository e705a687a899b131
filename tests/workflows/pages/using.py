"""What a person does to a page."""

from pathlib import Path

import numpy as np


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*(start + by), steps=4)
    page.mouse.up()


def swipe(page, start, by):
    """With a real touch, which the browser may turn into a scroll."""
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for kind, share in [("touchStart", 0), *(("touchMove", step / 6) for step in (*range(1, 7), 6)), ("touchEnd", 1)]:
        x, y = start + share * np.array(by)
        points = [] if kind == "touchEnd" else [{"x": x, "y": y}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.evaluate("new Promise(requestAnimationFrame)")
    session.detach()
    page.evaluate(_AT_REST)


_AT_REST = """async () => {
  for (let before; before !== scrollY; await new Promise(done => setTimeout(done, 80))) before = scrollY;
}"""


def download(page, press):
    """The name and the text of the file that `press` downloads."""
    with page.expect_download() as started:
        press()
    return started.value.suggested_filename, Path(started.value.path()).read_bytes().decode()


def copied(page, holder):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click(f"{holder} .copy")
    page.wait_for_selector(f"{holder} .copy:text('Copied')")
    return page.evaluate("navigator.clipboard.readText()")


def cut_off(page, selector):
    """The texts of the elements that do not show all that they hold."""
    return page.locator(selector).evaluate_all(
        """all => all.filter(it => it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1)
                     .map(it => it.textContent)"""
    )
