"""Labels and rules as Notepad saves them."""

import joblib
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

from treeflash.cli import treeflash

WORDS = [("cp1252", "No", "Sí"), ("gbk", "关", "开")]


@pytest.fixture(params=["labels", "rules"])
def predict(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joblib.dump(DecisionTreeClassifier().fit([[0], [10]], [0, 1]), "tree.joblib")

    def run(encoding, low, high, *options):
        is_rules = request.param == "rules"
        text = f"if x <= 5 then {low}\r\nelse {high}\r\n" if is_rules else f"{low}\r\n{high}\r\n"
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        model = ["words.txt"] if is_rules else ["tree.joblib", "--labels", "words.txt"]
        return CliRunner().invoke(treeflash, ["predict", *model, "9", *options])

    return run


@pytest.mark.parametrize(("encoding", "low", "high"), WORDS)
def test_a_guess_is_right_and_told(predict, encoding, low, high):
    result = predict(encoding, low, high)
    assert high in result.stdout and "Read words.txt as " in result.stderr


@pytest.mark.parametrize(("encoding", "low", "high"), [*WORDS, ("koi8-r", "нет", "да")])
@pytest.mark.parametrize("is_utf8", [False, True])
def test_the_given_encoding_is_used_unless_the_file_is_utf8(predict, encoding, low, high, is_utf8):
    result = predict("utf-8" if is_utf8 else encoding, low, high, "--encoding", encoding)
    assert high in result.stdout and "words.txt" not in result.stderr
