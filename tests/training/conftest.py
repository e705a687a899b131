import json

import joblib
import pytest
from click.testing import CliRunner

from treeflash.cli import treeflash


class Shell:
    """Runs commands in an empty folder."""

    def run(self, *words, exit_code=0):
        result = CliRunner().invoke(treeflash, [*map(str, words), "--debug"] if exit_code == 0 else [*map(str, words)])
        assert result.exit_code == exit_code, result.exception or result.output
        return result

    def train(self, table, target, *options):
        """What --json prints, and the model as plain joblib loads it."""
        found = json.loads(self.run("train", table, "--target", target, "--json", *options).stdout)
        return found, joblib.load(found["model"])

    def refusal(self, table, target, *options):
        return self.run("train", table, "--target", target, *options, exit_code=2).stderr

    def prove(self, model, table):
        """Generate the C, and verify that very code on the table's rows and on the generated ones."""
        self.run("generate", model, "-o", "proven")
        checked = json.loads(self.run("verify", model, "--data", table, "--source", "proven", "--json").stdout)
        assert checked["ok"]
        assert checked["targets"]["native"]["mismatches"] == 0 < checked["targets"]["native"]["rows"]


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()
