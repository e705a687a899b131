from html.parser import HTMLParser

import pytest
from sklearn.tree import DecisionTreeClassifier

import treeflash
from tests.drawing.chain import chain
from tests.models import triage_tree, wisconsin_tree


class Fragment(HTMLParser):
    """Fails on tags that do not nest, since one stray closing tag would break the notebook around it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.open, self.text = [], [], ""
        self.feed(html)
        assert not self.open

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.text += text


def test_a_small_model_shows_its_summary_and_whole_tree():
    shown = Fragment(treeflash.convert(wisconsin_tree(), "biopsy")._repr_html_())
    leaves = wisconsin_tree().get_n_leaves()
    assert f"biopsy DecisionTreeClassifier: 1 tree, {leaves} leaves, depth 4" in shown.text
    assert "mean concave points <" in shown.text
    assert shown.tags.count("details") == leaves - 1
    assert "top of the tree" not in shown.text


@pytest.mark.parametrize("fit", [lambda: triage_tree(None), lambda: chain(3000)], ids=["wide", "deep"])
def test_a_large_tree_is_bounded_and_says_so(fit):
    html = treeflash.convert(fit())._repr_html_()
    assert len(html) < 50_000
    assert "top of the tree" in Fragment(html).text


def test_names_stay_text_and_nothing_reaches_outside_the_cell():
    names = ["<script>alert(1)</script>", "</div><style>*{color:red}</style>"]
    tree = DecisionTreeClassifier().fit([[0], [1]], names)
    shown = Fragment(treeflash.convert(tree, feature_names=['体温 "<b>'])._repr_html_())
    assert all(name in shown.text for name in [*names, '体温 "<b> <= 0.5'])
    assert not {"script", "style", "link"} & set(shown.tags)
