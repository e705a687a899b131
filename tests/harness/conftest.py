import pytest

from tests.models import triage_tree, wisconsin_tree
from treeflash import convert


@pytest.fixture(scope="session")
def triage_model():
    return convert(triage_tree(), "triage")


@pytest.fixture(scope="session")
def small():
    return convert(wisconsin_tree(), "small")
