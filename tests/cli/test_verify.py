import json
import shlex
from xml.etree import ElementTree

import joblib
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

from tests.models import wisconsin, wisconsin_tree
from treeflash import convert
from treeflash.cli import treeflash

ROWS, TEST_ROWS, LABELS, _ = wisconsin()
NAMES = ["a, <b> & ]]>", "幸存 \x00\x1b[31m", 'presión "\ufffe"']


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joblib.dump(wisconsin_tree(), "my model.joblib")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(treeflash, ["verify", "my model.joblib", *arguments])


def write_stale_code(**names):
    convert(DecisionTreeClassifier(max_depth=1).fit(ROWS, LABELS), "old", **names).write("lib")


def test_a_pass_with_data_json_and_junit():
    TEST_ROWS.iloc[:, ::-1].to_csv("rows.csv", index=False)
    done = run("--data", "rows.csv", "--json", "--junit", "reports/junit.xml")
    assert done.exit_code == 0, done.output
    report = json.loads(done.stdout)
    assert (report["ok"], report["data_rows"]) == (True, len(TEST_ROWS))
    assert {"rows": report["rows"], "mismatches": 0}.items() <= report["targets"]["native"].items()
    assert "no mismatch" in done.stderr
    suite = ElementTree.parse("reports/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.find("testcase").get("name")) == ("1", "0", "native")


def test_a_failure_prints_the_command_that_repeats_it():
    write_stale_code(class_names=["no, none", "yes"])
    done = run("--source", "lib", "--seed", "7", "--cflags", "-O1 -g", "--class-names", '"no, none",yes')
    assert done.exit_code == 1
    assert "Regenerate" in done.stdout
    assert "mean radius = " in done.stdout
    command = shlex.split(done.stdout.partition("To repeat this: ")[2])
    assert command[-2:] == ["--seed", "7"]
    assert CliRunner().invoke(treeflash, command[1:]).stdout == done.stdout


def test_junit_survives_any_name(folder):
    table = ROWS.set_axis(NAMES, axis=1)
    joblib.dump(DecisionTreeClassifier(max_depth=3).fit(table, LABELS), "my model.joblib")
    convert(DecisionTreeClassifier(max_depth=1).fit(table, LABELS)).write("lib")
    for _ in range(2):  # the second run replaces the report
        assert run("--source", "lib", "--junit", "junit.xml").exit_code == 1
    failure = ElementTree.parse("junit.xml").find("testsuite/testcase/failure")
    assert "mismatches" in failure.get("message")
    assert "a, <b> & ]]> = " in failure.text
    assert "幸存" in failure.text


def test_junit_leaves_other_files_alone(folder):
    (folder / "notes.xml").write_text("mine")
    assert run("--junit", "notes.xml").exit_code == 2
    assert (folder / "notes.xml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [(["--source", "."], 2), (["--on", "z80"], 2), (["--data", "absent.csv"], 2), (["--cc", "no-such-compiler"], 3)],
)
def test_errors_are_one_line(arguments, exit_code):
    done = run(*arguments)
    assert done.exit_code == exit_code
    assert len(done.stderr.splitlines()) == 1
    assert done.stdout == ""


def test_a_port_alone_is_no_pass_for_the_board():
    result = run("--port", "COM5")
    assert (result.exit_code, "Add --on board" in result.stderr) == (2, True)
