"""The page in real Chromium, used as a person uses it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeflash
from tests import zoo
from tests.models import triage, triage_tree, wisconsin, wisconsin_tree
from treeflash.oracle.reference.paths import path_to_leaf
from treeflash.workflows.report import make_report

pytestmark = pytest.mark.usefixtures("no_compilers")

OVERLAPS = """boxes => {
  const places = boxes.map(box => [box.offsetTop, box.offsetLeft, box.offsetWidth]);
  places.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return places.slice(1).filter(([top, left], i) => top === places[i][0] && left < places[i][1] + places[i][2]).length;
}"""


@cache
def biopsy_page():
    _, rows, _, labels = wisconsin()
    return make_report(treeflash.convert(wisconsin_tree()), rows.assign(truth=labels), ["truth"], True).html


def lit_nodes(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator(".box.lit").evaluate_all("boxes => boxes.map(box => Number(box.dataset.node))")


def reading(page, estimator):
    values = [page.get_by_label(name, exact=True).input_value() for name in estimator.feature_names_in_]
    return pd.DataFrame([[float(value or "nan") for value in values]], columns=estimator.feature_names_in_)


def test_sliders_fields_and_switches_light_the_estimators_path(visit):
    tree = triage_tree()
    page = visit(make_report(treeflash.convert(tree)).html)
    paths = set()
    for act in (
        lambda: page.get_by_label("dolor_toracico, slider").press("Home"),
        lambda: page.get_by_label("dolor_toracico, slider").press("End"),
        lambda: page.get_by_label("edad", exact=True).fill("20"),
        lambda: page.get_by_label("dolor_toracico is missing").check(),
        lambda: page.get_by_label("dolor_toracico is missing").uncheck(),
    ):
        act()
        row = reading(page, tree)
        assert lit_nodes(page) == path_to_leaf(tree, row)
        assert page.inner_text("#answer strong") == f"class {tree.predict(row)[0]}"
        paths.add(tuple(lit_nodes(page)))
    assert len(paths) >= 3
    assert row.dolor_toracico[0] == 1


def test_545_leaves_fold_and_unfold_without_overlap(visit):
    page = visit(make_report(treeflash.convert(triage_tree(None))).html)
    assert page.locator(".box").count() < 60
    page.click("#unfold")
    assert page.locator(".leaf").count() == triage_tree(None).get_n_leaves() > 500
    assert page.locator(".box").evaluate_all(OVERLAPS) == 0
    page.click("#fold")
    assert page.locator(".box").count() == 2 * len(lit_nodes(page)) - 1


def test_the_tree_works_by_keyboard(visit):
    page, tree = visit(biopsy_page()), wisconsin_tree().tree_
    page.click("#unfold")
    page.focus("#zoom-in")
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    focused = page.locator(".box:focus")
    assert focused.get_attribute("data-node") == str(tree.children_right[0])
    assert focused.get_attribute("aria-expanded") == "false"
    page.keyboard.press("Enter")
    assert page.locator(".box").count() == tree.node_count


def test_any_tree_of_a_forest_can_be_picked(visit):
    rows, _, labels, _ = wisconsin()
    forest = RandomForestClassifier(3, random_state=0).fit(rows, labels)
    page = visit(make_report(treeflash.convert(forest)).html)
    page.select_option("#tree-choice", label="3")
    assert lit_nodes(page) == forest.estimators_[2].decision_path(reading(page, forest).to_numpy()).indices.tolist()


def test_the_map_has_the_colour_of_the_estimators_answer_where_it_is_clicked(visit):
    page, tree = visit(biopsy_page()), wisconsin_tree()
    colour_under_marker = """marker => {
      const point = new DOMPoint(marker.cx.baseVal.value, marker.cy.baseVal.value);
      return [...document.querySelectorAll(".cells")].find(cells => cells.isPointInFill(point)).getAttribute("fill");
    }"""
    seen = set()
    for x, y in np.random.default_rng(0).uniform((70, 30), (550, 330), (8, 2)):
        page.click("#regions svg", position={"x": x, "y": y})
        seen.add((tree.predict(reading(page, tree))[0], page.locator(".reading").evaluate(colour_under_marker)))
    assert len(seen) == len(dict(seen)) == len(set(dict(seen).values())) == 2


def test_the_cautious_share_counts_the_estimators_errors(visit):
    page, (_, rows, _, labels) = visit(biopsy_page()), wisconsin()
    is_ill, shares = (labels == "malignant").to_numpy(), wisconsin_tree().predict_proba(rows)[:, 1]
    for percent in (0, 5, 50, 80, 100):
        page.fill("#errors-share", str(percent))
        called = shares >= percent / 100
        counts = page.locator("#errors-result b").all_inner_texts()
        assert counts == [str((is_ill & ~called).sum()), str((~is_ill & called).sum())]


@pytest.mark.parametrize("width", [375, 1400])
def test_every_section_shows_and_nothing_sticks_out(visit, width):
    page = visit(biopsy_page(), width)
    assert page.locator("h2:visible").all_inner_texts() == [
        *("Try a reading", "The tree", "Decision regions", "Feature importance", "Performance"),
        *("Accuracy against depth", "False negatives and false positives"),
        *("Rules", "Verification", "Size", "Generated code"),
    ]
    assert page.locator("#depth-chart circle").count() == 24
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_names_stay_text(visit):
    features = ["</script><b id=stray>", "体温 \"'&amp; {{ x }}", "ضغط الدم", "long " * 60]
    classes = np.array(["<!-- <i id=stray>", "恶性", "חולה"])
    table = pd.DataFrame(triage()[0].iloc[:300, [0, 2, 3, 4]].to_numpy(), columns=features)
    labels = classes[triage()[2][:300] % 3]
    model = treeflash.convert(DecisionTreeClassifier(max_depth=4, random_state=0).fit(table, labels), "</title>")
    page = visit(make_report(model, table.assign(**{"<u id=stray>": labels}), ["<u id=stray>"]).html, 375)
    assert page.locator("#stray").count() == 0
    assert sorted(page.locator(".field .name").all_text_contents()) == sorted(features)
    for selector in (".tree-tools .legend bdi", ".confusion tbody th", "#errors-class option"):
        assert page.locator(selector).all_text_contents() == sorted(classes)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_tree_with_one_feature_and_no_question(visit):
    page = visit(make_report(treeflash.convert(DecisionTreeRegressor().fit([[0], [0]], [1, 2]))).html)
    assert page.inner_text("#answer strong") == "1.5"
    assert page.locator(".box").count() == 1


def test_a_category_can_be_an_axis_of_the_map(visit):
    page = visit(make_report(treeflash.convert(zoo.case("titanic-tree").estimator)).html)
    page.select_option("#region-across", label="Sex")
    page.click("#regions svg", position={"x": 500, "y": 200})
    assert page.get_by_label("Sex", exact=True).locator("option:checked").inner_text() == "男"
