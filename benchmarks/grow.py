"""How long the grow page takes to answer, in Chromium. Prints a Markdown table.

Each figure is the median processor time of the page's thread, from an action through the frame that shows it.
"""

import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import Page, sync_playwright
from sklearn.datasets import make_classification

from treeflash.training.settings import Settings
from treeflash.workflows.grow.lesson import MOST_ROWS, table_lesson
from treeflash.workflows.grow.page import make_page

SIZES = (5_000, MOST_ROWS)
FEATURES = 10
REPEATS = 9

# What the row says, what is done first, and what is timed.
ACTIONS = [
    ("Move the threshold at the top node", "", "key('#threshold input', 'ArrowUp')"),
    ("Choose another feature", "", "enter('#feature', turn % 2)"),
    ("Best question at the top node", "", "click('#best')"),
    ("Grow automatically to depth 10", "click('#prune'); enter('#depth', 10)", "click('#grow')"),
    ("Choose a node of that tree", "", "click(`[data-node='${1 - turn % 2}']`)"),
    ("Take the exam", "click('#undo'); click('#grow')", "click('#examine')"),
]
SCRIPT = """async ([turn]) => {
  const find = (selector) => document.querySelector(selector);
  const click = (selector) => find(selector).click();
  const key = (selector, key) => find(selector).dispatchEvent(new KeyboardEvent("keydown", { key }));
  const enter = (selector, value) => Object.assign(find(selector), { value }).dispatchEvent(new Event("input"));
  STEPS;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def page_of(n_rows: int) -> str:
    rows, labels = make_classification(n_rows, FEATURES, n_informative=6, n_classes=3, flip_y=0.1, random_state=0)
    table = pd.DataFrame(rows.round(3)).add_prefix("sensor ").assign(state=labels)
    return make_page(table_lesson(table, Settings(("state",))))


def timed(tab: Page, prepare: str, act: str, turn: int) -> float:
    tab.evaluate(SCRIPT.replace("STEPS", prepare), [turn])
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    tab.evaluate(SCRIPT.replace("STEPS", act), [turn])
    metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    return 1000 * float(metrics["TaskDuration"])


def main() -> None:
    times: dict[str, list[float]] = {title: [] for title, _, _ in ACTIONS}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for n_rows in SIZES:
            path = Path(folder, f"{n_rows}.html")
            path.write_text(page_of(n_rows), "utf-8")
            tab.goto(path.as_uri())
            tab.wait_for_selector(".box")
            for title, prepare, act in ACTIONS:
                times[title].append(statistics.median(timed(tab, prepare, act, turn) for turn in range(REPEATS)))
    print(f"| Action | {' | '.join(f'{size:,} rows' for size in SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for title, found in times.items():
        print(f"| {title} | {' | '.join(f'{ms:.0f} ms' for ms in found)} |")


if __name__ == "__main__":
    main()
