"""The integer arithmetic that decides near-ties, against this computer's own float64."""

import subprocess

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier

import treeflash
from tests.checks import gcc, python_module
from tests.models import triage

DRIVER = """#include <stdio.h>
#include "model.c"
int main(void)
{
    long long a, b, top, bottom;
    while (scanf("%lld %lld %lld %lld", &a, &b, &top, &bottom) == 4) {
        printf("%lld %lld %lld\\n", (long long)add64(a, b), (long long)exact_mean(a),
               (long long)divide64((uint64_t)top, (uint64_t)bottom, OFFSET64));
    }
    return 0;
}
"""


def keys(numbers):
    return np.abs(numbers).view(np.int64) * np.sign(numbers).astype(np.int64)


def pairs(count, signed):
    """Near and far apart, with few bits set so that halves occur, and with zeros and opposites."""
    random = np.random.default_rng(0)
    digits = random.integers(0, 2**53, (2, count)) >> random.choice([0, 0, 0, 30, 50, 53], (2, count))
    a, b = np.ldexp(digits.astype(float), random.integers(-80, -10, (2, count)))
    b[::7] = np.nextafter(a[::7], 1) * (a[::7] > 0)
    b[::11] = a[::11]
    signs = random.choice([-1, 1] if signed else [1], (2, count))
    return a * signs[0], b * signs[1]


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(7, max_depth=3), AdaBoostClassifier(n_estimators=21)], ids=type
)
def test_c(tmp_path, estimator):
    rows, _, labels, _ = triage()
    boosted = isinstance(estimator.set_params(random_state=0).fit(rows, labels), AdaBoostClassifier)
    treeflash.convert(estimator).write(tmp_path, layout="table")
    (tmp_path / "main.c").write_text(DRIVER)
    subprocess.run(
        [gcc(), "-O1", "-fsanitize=undefined", "-fno-sanitize-recover", "main.c", "-o", "main"],
        cwd=tmp_path,
        check=True,
    )
    a, b = pairs(50_000, signed=boosted)
    top, bottom = np.random.default_rng(1).integers(1, 8192, (2, len(a)))
    lines = "\n".join(" ".join(map(str, row)) for row in zip(keys(a), keys(b), top, bottom, strict=True))
    output = subprocess.run([tmp_path / "main"], input=lines, capture_output=True, text=True, check=True).stdout
    divisor = estimator.estimator_weights_.sum() if boosted else 7
    expected = np.column_stack([keys(a + b), keys(a / divisor), keys(top / bottom)])
    assert np.array_equal(np.array(output.split(), np.int64).reshape(-1, 3), expected)


def test_micropython():
    rows, _, labels, _ = triage()
    module = python_module(treeflash.convert(RandomForestClassifier(7, max_depth=3, random_state=0).fit(rows, labels)))
    for a, b in zip(*(np.ldexp(numbers, 140).tolist() for numbers in pairs(5000, signed=True)), strict=True):
        assert module["_round_to_nearest"](int(a) + int(b)) == a + b
        assert module["_quotient"](int(a), 7) == a / 7 * 2.0**128
