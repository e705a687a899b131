"""The grow page loses no work, and changes nothing without a word."""

import json
import re

import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.models import ROOT, wisconsin
from tests.workflows.pages.test_grow import IRIS, attempts, exam_rows, grow, grow_to, open_rules, rules_of, run
from tests.workflows.pages.using import cut_off, download
from treeflash.rules.parsing import parse

both_languages = pytest.mark.parametrize("locale", ["en", "es"])

STORED = json.loads((ROOT / "tests/data/format-2/grow.json").read_text("utf-8"))
SPANISH = {
    **{
        "mean radius": "radio medio",
        "mean texture": "textura media",
        "mean concave points": "media de puntos cóncavos",
    },
    **{"benign": "benigno", "malignant": "maligno"},
}


def in_spanish(text):
    return re.sub("|".join(SPANISH), lambda name: SPANISH[name[0]], text)


def type_into(page, selector, text):
    page.fill(selector, "")
    page.locator(selector).press_sequentially(text)
    page.locator(selector).blur()


def is_in_view(page, selector):
    box = page.locator(selector).bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


@pytest.mark.parametrize("is_asleep", [False, True])
def test_a_second_tab_loses_nothing(visit, is_asleep):
    """A tab that the browser has put to sleep hears nothing of the other's work."""
    first = visit(grow())
    bare = rules_of(first)
    with first.context.new_page() as second:
        if is_asleep:
            second.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
        second.goto(first.url)
        second.fill("#threshold input", "12")
        grow_to(first, 2)
        first.click("#examine")
        grown, taken = rules_of(first), attempts(first)
        if not is_asleep:
            second.wait_for_selector("#attempts tbody tr")
        second.select_option("#criterion", "entropy")
        assert second.is_visible("#other-tab")
        assert (rules_of(second), attempts(second)) == (grown, taken)
        second.click("#prune")
        first.wait_for_selector("#rules pre:has-text('always')")
        second.reload()
    first.reload()
    first.click("#undo")
    assert (rules_of(first), attempts(first)) == (grown, taken)
    first.click("#undo")
    assert rules_of(first) == bare


@pytest.mark.parametrize(("name", "table"), [("wisconsin", ()), ("iris", (IRIS, "--target", "species"))])
def test_the_work_and_the_rules_of_the_last_release_open(visit, name, table):
    page, stored = visit(grow(*table, "--locale", "es")), STORED[name]
    page.evaluate("({key, value}) => localStorage.setItem(key, value)", stored)
    page.reload()
    page.wait_for_selector(".box")
    assert rules_of(page) == in_spanish(stored["rules"])
    assert [row[1:] for row in attempts(page)] == stored["attempts"]
    for _ in json.loads(stored["value"])["earlier"]:
        page.click("#undo")
    assert page.locator(".box").count() == 1
    assert open_rules(page, stored["rules"]) == "Se abrió mine.txt."
    assert rules_of(page) == in_spanish(stored["rules"])


def test_the_built_in_lesson_in_spanish(visit, tmp_path):
    page = visit(grow("--locale", "es"))
    grow_to(page, 2)
    page.click("#examine")
    page.click("#answers summary")
    rows, tested, labels, _ = wisconsin()
    expected = DecisionTreeClassifier(max_depth=2, random_state=0).fit(rows, labels).predict(tested.sort_index())
    assert exam_rows(page)["Clase predicha"].tolist() == list(map(in_spanish, expected))
    assert not re.search(r"mean|benign\b|malignant|diagnosis", page.text_content("header") + page.text_content("main"))

    name, text = download(page, page.locator("#rules .download").click)
    assert parse(text).predict(tested.sort_index().rename(columns=SPANISH)).tolist() == list(map(in_spanish, expected))
    (tmp_path / name).write_text(text, "utf-8")
    run("predict", tmp_path / name, ROOT / "examples/data/wisconsin.csv", "--feature-names", ",".join(rows))
    page = visit(grow())
    page.click("#undo")
    assert open_rules(page, text) == "Opened mine.txt."
    assert parse(rules_of(page)).predict(tested.sort_index()).tolist() == expected.tolist()


def test_cautious_mode_says_how_many_leaves_it_changes(visit):
    page, (rows, _, labels, _) = visit(grow()), wisconsin()
    grow_to(page, 1)
    page.check("#cautious")
    tree = DecisionTreeClassifier(max_depth=1).fit(rows, labels)
    lowest = tree.predict_proba(rows)[:, 1].min()
    assert 0.05 < lowest < 0.2
    assert "changes no leaf" in page.inner_text("#caution")
    page.fill("#share input", "5")
    assert "changes the answer of 1 leaf." in page.inner_text("#caution")


@both_languages
def test_a_cautious_attempt_leaves_the_chart_alone_and_fits_a_phone(visit, locale):
    page = visit(grow("--locale", locale), 360)
    for depth in (1, 2):
        grow_to(page, depth)
        page.click("#examine")
    chart = page.inner_html("#attempts-chart")
    page.check("#cautious")
    page.fill("#share input", "2")
    page.click("#examine")
    assert attempts(page)[2][1] == attempts(page)[1][1]
    assert attempts(page)[2][3] != attempts(page)[1][3]
    assert page.inner_html("#attempts-chart") == chart
    assert page.locator("#attempts-chart circle").count() == 4
    assert "2%" in page.inner_text("#attempts .cautious")
    assert cut_off(page, "#results .scroll") == []


def test_on_a_phone_a_tap_shows_the_editor_and_a_split_shows_the_tree(visit):
    page = visit(grow(), 375)
    page.set_viewport_size({"width": 375, "height": 600})
    assert not is_in_view(page, "#plot")
    page.click(".box")
    assert is_in_view(page, "#where") and is_in_view(page, "#plot")
    page.click("#split")
    assert is_in_view(page, "#tree")
    page.focus('[data-node="1"]')
    page.keyboard.press("Enter")
    assert is_in_view(page, ".box:focus")


@pytest.mark.parametrize("text", ["1x", "1e999", ""])
def test_an_invalid_threshold_is_refused_in_words(visit, text):
    page = visit(grow())
    type_into(page, "#threshold input", "14")
    sides = page.inner_text("#sides")
    type_into(page, "#threshold input", text)
    page.set_viewport_size({"width": 400, "height": 900})
    page.wait_for_function("() => document.querySelector('.lanes svg').viewBox.baseVal.width === plot.clientWidth")
    assert page.inner_text("#editor [role=alert]") == "Type a number, such as 36.8. The value in use is still 14."
    assert (page.input_value("#threshold input"), page.inner_text("#sides")) == (text, sides)
    page.press("#threshold input", "Enter")
    assert page.is_disabled("#split")
    type_into(page, "#threshold input", "15")
    page.click("#split")
    assert "mean radius <= 15 then" in rules_of(page)
    assert page.inner_text("#editor [role=alert]") == ""


def test_a_share_of_150_does_not_become_15(visit):
    page = visit(grow())
    page.check("#cautious")
    type_into(page, "#share input", "150")
    assert page.inner_text("#growing [role=alert]").endswith("up to 100. The value in use is still 20.")
    assert "from 20%" in rules_of(page)
    assert open_rules(page, rules_of(page).replace("20%", "150%", 1)).startswith("Line 4 is not")
    type_into(page, "#share input", "0.5")
    assert "from 0.5%" in rules_of(page)


def test_opening_rules_says_that_cautious_mode_is_off(visit):
    page = visit(grow())
    grow_to(page, 2)
    plain = rules_of(page)
    page.check("#cautious")
    assert open_rules(page, plain) == "Opened mine.txt. Cautious mode is now off, since the file does not use it."
    assert not page.is_checked("#cautious")


def test_a_changed_question_leaves_no_leaf_without_rows(visit):
    page = visit(grow())
    inner = "if mean radius <= 12 then benign\nelse benign"
    open_rules(page, f"if mean radius <= 15 then\n{inner}\nelse malignant")
    before = rules_of(page)
    page.fill("#threshold input", "11")
    page.click("#split")
    assert re.findall("if (.*) then", rules_of(page)) == ["mean radius <= 11"]
    assert page.inner_text("#notice").startswith("1 question below it was removed")
    page.click("#undo")
    assert (rules_of(page), page.inner_text("#notice")) == (before, "")

    open_rules(page, f"if mean radius <= 11 then\n{inner}\nelse malignant")
    assert "(0 samples)" in rules_of(page)  # a file opens whole
    assert page.inner_text("#notice").startswith("1 leaf has no training rows")


@both_languages
def test_no_rule_or_label_is_cut_at_1280_pixels(visit, locale):
    page = visit(grow("--locale", locale), 1280)
    grow_to(page, 3)
    page.click('[data-node="1"]')
    assert cut_off(page, "#tree") == []
    grow_to(page, 5)
    assert cut_off(page, ".box, .box > *") == []
    assert page.locator("#rules pre").evaluate("it => it.scrollWidth <= it.clientWidth")
