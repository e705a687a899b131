import pytest

from tests import zoo
from tests.importers.agreement import assert_imports_exactly


@pytest.mark.parametrize("name", zoo.CASES)
def test_the_imported_model_answers_as_the_estimator(name):
    case = zoo.case(name)
    assert_imports_exactly(case.estimator, case.rows)
