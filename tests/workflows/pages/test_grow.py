"""Trees grown by hand in real Chromium, against scikit-learn and the generated code."""

import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

import treeflash
from tests.models import ROOT, wisconsin
from tests.tools import need_micropython, need_program
from tests.workflows.pages.using import copied, download, drag, middle, swipe
from treeflash.cli import treeflash as command
from treeflash.rules.model import Question
from treeflash.rules.parsing import parse

IRIS = ROOT / "examples" / "data" / "iris.csv"


def run(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


@cache
def grow(*arguments):
    with TemporaryDirectory() as folder:
        run("grow", *arguments, "-o", folder)
        return Path(folder, "grow.html").read_text("utf-8")


def page_of(table, folder, *options):
    table.to_csv(folder / "table.csv", index=False)
    return grow(folder / "table.csv", "--target", table.columns[-1], *options)


def rules_of(page):
    return page.text_content("#rules pre")


def grow_to(page, depth):
    page.select_option("#depth", str(depth))
    page.click("#grow")


def attempts(page):
    return page.locator("#attempts tbody tr:not(.cautious)").evaluate_all(
        "rows => rows.map(r => [...r.cells].map(c => c.innerText))"
    )


def exam_rows(page):
    page.wait_for_selector("#answers table")
    titles, *rows = page.locator("#answers tr").evaluate_all(
        "rows => rows.map(r => [...r.cells].map(c => c.innerText))"
    )
    return pd.DataFrame(rows, columns=titles)


def open_rules(page, text):
    page.evaluate("document.getElementById('opened').textContent = ''")
    page.set_input_files("#file", {"name": "mine.txt", "mimeType": "text/plain", "buffer": text.encode()})
    return page.wait_for_selector("#opened:not(:empty)").inner_text()


def assert_the_code_answers_as_the_page(page, name, text, folder):
    need_program("c++", "g++", hint="apt install g++")
    need_micropython()
    _, rows, _, labels = wisconsin()
    rows, labels = rows.sort_index(), labels.sort_index()
    (folder / name).write_text(text, "utf-8")
    rows.to_csv(folder / "exam.csv", index=False)
    run("verify", folder / name, "--data", folder / "exam.csv", "--on", "native,micropython,firmware", "--cflags=-O0")

    module = {}
    exec(treeflash.convert(treeflash.load(folder / name), "mine").generate("micropython").files["mine.py"], module)
    answers = np.array([module["predict"](row) for row in rows.to_numpy().tolist()])
    assert exam_rows(page)["Predicted class"].tolist() == answers.tolist()
    assert len(answers) == 171
    is_ill, said_ill = (labels == "malignant").to_numpy(), answers == "malignant"
    *_, exam, _, missed, false_alarms = attempts(page)[-1]
    assert exam == f"{(is_ill == said_ill).mean():.1%}"
    assert (int(missed), int(false_alarms)) == ((is_ill & ~said_ill).sum(), (~is_ill & said_ill).sum())


def test_a_tree_grown_by_mouse(visit, tmp_path):
    page = visit(grow())
    assert "398 rows. 171 more are kept" in page.inner_text("header")
    page.select_option("#feature", label="mean concave points")
    before = page.inner_text("#sides")
    drag(page, middle(page.locator(".cut")), [25, 0])
    assert page.inner_text("#sides") != before
    page.click("#split")
    for node in (2, 1):
        page.click(f'[data-node="{node}"]')
        page.click("#best")
        page.click("#split")
    page.check("#cautious")
    assert not attempts(page)
    page.click("#examine")
    page.click("#answers summary")
    name, text = download(page, page.locator("#rules .download").click)
    assert text == copied(page, "#rules") == rules_of(page)
    assert attempts(page)[0][1] == "4"
    assert_the_code_answers_as_the_page(page, name, text, tmp_path)


def test_a_tree_grown_by_keyboard_alone(visit, tmp_path):
    page = visit(grow())

    def tab_to(selector, *keys, by="Tab"):
        for _ in range(30):
            page.keyboard.press(by)
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return [page.keyboard.press(key) for key in keys]
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#threshold input", *"15,05", "Enter")
    tab_to(".box", "ArrowDown", "Enter", by="Shift+Tab")
    tab_to("#feature", "End")
    tab_to("#threshold input", *"0.05", "ArrowUp")
    tab_to("#split", "Space")
    tab_to("#rules .download")
    name, text = download(page, lambda: page.keyboard.press("Enter"))
    tab_to("#examine", "Enter")
    tab_to("#answers summary", "Enter")
    assert re.findall("if (.*) then", text) == ["mean radius <= 15.05", "mean concave points <= 0.051"]
    assert_the_code_answers_as_the_page(page, name, text, tmp_path)


def gappy(n_rows=300):
    chance = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": chance.choice([*range(1, 60), *[np.nan] * 15], n_rows),
            "fare": chance.uniform(5, 90, n_rows).round(2),
            "port": chance.choice(["Cork", "Le Havre or Brest", "Southampton", None], n_rows),
        }
    )
    level = ~(table.age > 20) * 1.0 + table.port.isin(["Le Havre or Brest", None]) + chance.normal(0, 0.3, n_rows)
    return table.assign(fate=level.round().clip(0, 2).astype(int))


@pytest.mark.parametrize(("data", "criterion"), [("wisconsin", "gini"), ("iris", "entropy"), ("gaps", "gini")])
def test_growing_automatically_does_as_well_as_scikit_learn_at_each_node(visit, tmp_path, data, criterion):
    """Node by node, since two questions can tie and scikit-learn then picks at random."""
    if data == "wisconsin":
        page, (rows, _, labels, _) = visit(grow()), wisconsin()
    else:
        rows = pd.read_csv(IRIS) if data == "iris" else gappy()[["age", "fare", "fate"]]
        page = visit(page_of(rows, tmp_path, "--test-size", 0))
        labels = rows.pop(rows.columns[-1])
    page.select_option("#criterion", criterion)
    grow_to(page, 30 if data != "gaps" else 4)
    nodes = parse(rules_of(page)).nodes
    shown = dict(
        page.locator(".box").evaluate_all("all => all.map(b => [+b.dataset.node, b.title.split(', ').at(-1)])")
    )

    def stump(among):
        return DecisionTreeClassifier(criterion=criterion, max_depth=1).fit(rows[among], labels[among]).tree_

    waiting = [(0, np.ones(len(rows), bool))]
    while waiting:
        at, here = waiting.pop()
        best = stump(here)
        assert float(shown[at].split()[1]) == pytest.approx(best.impurity[0], abs=6e-4)
        if isinstance(node := nodes[at], Question):
            holds = node.holds(rows.iloc[:, node.feature].to_numpy())
            waiting += [(at + 1, here & holds), (node.no, here & ~holds)]
            own = sum(side.sum() * stump(side).impurity[0] for _, side in waiting[-2:])
            assert own == pytest.approx(best.impurity[1:] @ best.n_node_samples[1:], abs=1e-9)
        else:
            assert data == "gaps" or best.node_count == 1
    assert len(nodes) > 15


def test_ten_and_ten_split_into_nine_and_one(visit, tmp_path):
    table = pd.DataFrame({"x": np.arange(20) * 1.5, "y": list("aaaaaaaaab" + "abbbbbbbbb")})
    page = visit(page_of(table, tmp_path, "--test-size", 0))
    page.fill("#threshold input", "13,5")
    assert page.locator("#sides tbody td").all_inner_texts() == ["10", "9", "1", "10", "1", "9"]
    assert page.inner_text("#gain").startswith("Gini falls from 0.5 to 0.18,")
    page.select_option("#criterion", "entropy")
    assert page.inner_text("#gain").startswith("Entropy falls from 1 to 0.469,")
    page.fill("#threshold input", "99")
    assert page.is_disabled("#split")


def test_undo_reload_and_saved_rules_lose_nothing(visit):
    page = visit(grow())
    bare = rules_of(page)
    grow_to(page, 3)
    page.check("#cautious")
    page.fill("#share input", "2,5")
    page.click("#examine")
    grown = rules_of(page)
    leaves = re.findall(r"(\w+) \((\d+)% of", grown)
    assert all(int(share) >= (2 if name == "malignant" else 97) for name, share in leaves)
    assert any(int(share) < 50 for _, share in leaves)

    page.click('[data-node="1"]')
    page.click("#prune")
    page.fill("#threshold input", "0.031")
    before = page.inner_text("main")
    page.reload()
    page.wait_for_selector(".box")
    assert (page.inner_text("main"), page.input_value("#threshold input")) == (before, "0.031")
    page.click("#undo")
    assert rules_of(page) == grown
    page.click("#undo")
    page.uncheck("#cautious")
    assert rules_of(page) == bare

    said = open_rules(page, grown.replace("\n", "\r\n"))
    assert said == "Opened mine.txt. Cautious mode is now on, as in the file: “malignant” from 2.5%."
    assert rules_of(page) == grown
    assert open_rules(page, grown.replace("if mean radius", "if girth")).startswith("Line 7 is not a rule")
    assert "another form" in open_rules(page, "if mean radius > 14 then malignant\nelse benign")
    assert open_rules(page, "if mean radius <= 1,000 then benign\nelse benign").startswith("Line 1 is not")
    assert open_rules(page, grown.replace("rules 1", "rules 2")).startswith("Line 1 is not")
    assert rules_of(page) == grown
    assert "answers differ" in open_rules(page, "if mean radius < 14.43 then malignant\nelse benign")
    assert "mean radius <= 14.429999 then benign" in rules_of(page)


@pytest.mark.parametrize("locale", ["en", "es"])
def test_three_classes_categories_and_gaps(visit, tmp_path, locale):
    page = visit(page_of(gappy(), tmp_path, "--locale", locale), 375)
    page.select_option("#feature", label="port")
    for port in ("Cork", "Le Havre or Brest", "Southampton"):
        page.get_by_label(port).set_checked(port != "Southampton")
    page.check("#if-missing")
    page.click("#split")
    grow_to(page, 5)
    page.click("#examine")
    page.click("#answers summary")
    text, listed = rules_of(page), exam_rows(page)
    assert re.search('port [ie]s Cork or? "Le Havre or Brest" or? (missing|falta)', text)
    readings = listed.iloc[:, :-2].mask(listed.isin(["missing", "falta"])).astype({"age": float, "fare": float})
    assert readings.isna().any().sum() == 2
    assert parse(text).predict(readings).tolist() == [int(said.split()[1]) for said in listed.iloc[:, -1]]
    page.click("#undo")
    open_rules(page, text)
    assert rules_of(page) == text
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("locale", ["en", "es"])
def test_the_rules_that_train_writes_open(visit, tmp_path, locale):
    table = gappy().assign(fate=lambda rows: rows.age.isna() * 2 + (rows.port == "Cork"))
    page = visit(page_of(table, tmp_path, "--locale", locale))
    run("train", tmp_path / "table.csv", "--target", "fate", "-o", tmp_path, "--rules", tmp_path / "rules.txt")
    text = (tmp_path / "rules.txt").read_text("utf-8")
    assert "age is not missing" in text
    assert open_rules(page, text).endswith(" mine.txt.")
    rows = table.assign(age=table.age * 1000)
    assert parse(rules_of(page)).predict(rows).tolist() == table.fate.tolist()
    assert open_rules(page, rules_of(page)).endswith(" mine.txt.")


def test_scrolling_and_dragging_change_nothing(visit):
    page = visit(grow(), 375)
    grow_to(page, 3)
    threshold, start = page.input_value("#threshold input"), middle(page.locator(".lanes"))
    top = page.evaluate("scrollY")
    swipe(page, np.add(start, [80, 0]), [3, -90])
    assert page.evaluate("scrollY") > top
    page.click("#threshold input")
    page.mouse.wheel(0, 20)
    drag(page, middle(page.locator('[data-node="1"]')), [-40, 0])
    assert page.get_attribute("[aria-current]", "data-node") == "0"
    assert page.input_value("#threshold input") == threshold
    swipe(page, middle(page.locator(".lanes")), [80, 3])
    assert float(page.input_value("#threshold input")) > float(threshold)


def test_names_stay_text(visit, tmp_path):
    features = ["</script><b id=stray>", "体温 \"'&amp; {{ x }} {name}", "if a <= 1 then $&"]
    classes = np.array(["<!-- <i id=stray>", "else"])
    table = gappy(120).set_axis([*features, "<u id=stray>"], axis=1).replace("Cork", "<s id=stray>")
    table["<u id=stray>"] = classes[table["<u id=stray>"] % 2]
    page = visit(page_of(table, tmp_path), 375)
    grow_to(page, 4)
    page.select_option("#feature", index=2)
    page.click("#examine")
    page.click("#answers summary")
    assert page.locator("#feature option").all_text_contents() == features
    assert set(exam_rows(page)["True class"]) == set(classes)
    assert page.locator("#stray").count() == 0
    rules = parse(rules_of(page))
    assert (rules.feature_names_in_.tolist(), rules.classes) == (features, classes.tolist())
    assert open_rules(page, rules_of(page)) == "Opened mine.txt."
    assert page.evaluate("document.documentElement.scrollWidth") == 375
