"""No choice of model, feature, class and category names makes two generated names the same."""

import random
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import treeflash
from tests.checks import assert_exact
from tests.compiler.emitters.test_pitfalls import AWKWARD_NAMES
from tests.harness import test_self_test as c_test
from tests.tools import need_micropython

ENDINGS = ["a", "A", "a 1", "invalid", "unknown", "missing"]


def forest(features, categories, classes):
    """Its leaves are pure and its labels are not positions, so the code names both ranks and votes."""
    generator = np.random.default_rng(0)
    table = pd.DataFrame({name: generator.choice(categories, 150) for name in features[1:]})
    table.insert(0, features[0], generator.permutation(150))
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), features[1:]), remainder="passthrough")
    pipeline = make_pipeline(encoder, RandomForestClassifier(3, random_state=0))
    return pipeline.fit(table, 10 * (np.arange(150) % len(classes)))


@cache
def own_words():
    """The first words of the constants that generated C defines for itself."""
    model = treeflash.convert(forest(["x", "y"], ["a", "b"], "abc"))
    source = model.generate("c", "branches").files["model.c"] + model.generate("c", "table").files["model.c"]
    return sorted({word.lower() for word in re.findall(r"^(?:#define| +) ([A-Z]+)_", source, re.MULTILINE)})


@pytest.mark.parametrize("seed", range(16))
def test_names_made_of_the_codes_own_words(seed, tmp_path):
    choose, words = random.Random(seed), own_words()
    assert {"rank", "for"} <= set(words) and len(words) <= 16
    middle = choose.choice(["x", "model", "class"])
    name = words[seed % len(words)] + choose.choice(["", f" {middle}"])
    kinds = [f"{start}{kind}" for start in ("", "model ", f"{middle} ") for kind in ("class", "feature", "category")]
    features = [
        *dict.fromkeys(["a", "class", f"{middle} class", middle, *choose.sample(kinds + AWKWARD_NAMES[:13], 2)])
    ]
    categories = ["a", *choose.sample(ENDINGS[1:] + [f"{kind} a" for kind in kinds[:3]] + AWKWARD_NAMES[:13], 3)]
    classes = ["a", "model class a", f"{middle} feature a", *choose.sample(ENDINGS[1:] + AWKWARD_NAMES[:13], 2)]

    model = treeflash.convert(forest(features, categories, classes), name, class_names=classes)
    for layout in ("branches", "table"):
        header, source = model.generate("c", layout).files.values()
        public = re.findall(r"^#define (\w+)", header, re.MULTILINE)
        assert len(set(public)) == len(public)
        assert not set(public) & set(re.findall(r"^(?:#define| +) (\w+)", source, re.MULTILINE))
    need_micropython()
    result = treeflash.verify(model, on="native,micropython", layout="branches", max_rows=100, cflags="-O0 -Werror")
    assert result.ok, result.summary()
    c_test.write(model, tmp_path, max_rows=10)
    assert c_test.run(tmp_path, "-x c++ -std=c++11 -O0")[0] == 0


def test_rules_called_rank_compile_and_keep_their_public_names(tmp_path):
    (tmp_path / "rank.txt").write_text("if class is first then first\nelse other\n")
    model = assert_exact(treeflash.load(tmp_path / "rank.txt"), name="rank")
    assert re.search(r"#define RANK_CLASS_FIRST +0 ", model.generate().files["rank.h"])


@pytest.mark.parametrize("name", ["btree", "vfs", "None"])
def test_a_module_that_could_never_be_imported_is_refused(name):
    model = assert_exact(forest(["x", "y"], ["a", "b"], "ab"), name=name, on=["native"], layouts=["table"])
    with pytest.raises(treeflash.TreeflashError, match=f"cannot import a module called {name}.*--name"):
        model.generate("micropython")
