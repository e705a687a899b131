import subprocess

import pytest
from sklearn.tree import DecisionTreeRegressor

from tests.harness.edits import node_asking, write_with_node_changed
from tests.harness.shapes import SHAPES, STRICT
from tests.models import triage_tree
from tests.tools import need_program
from treeflash import convert
from treeflash.harness.self_test import self_test_files
from treeflash.harness.targets.compiler import find_compiler
from treeflash.support.output import is_generated, write_files


def write(model, folder, max_rows=5000):
    model.write(folder, layout="branches")
    return write_files(folder, self_test_files(model, max_rows))


def run(folder, flags="-O0"):
    program = find_compiler().build(folder / "test", sorted(folder.glob("*.c")), f"{flags} {STRICT}".split())
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_it_passes_for_every_shape_of_answer(shape, tmp_path):
    write(convert(SHAPES[shape]()), tmp_path)
    for flags in "-std=c99 -O3 -ffast-math", "-x c++ -std=c++11 -O0":
        status, printed = run(tmp_path, flags)
        assert status == 0
        assert printed.startswith("ok model: no mismatch in ")


def test_it_fails_on_a_threshold_that_is_one_step_off_and_on_another_model(triage_model, tmp_path):
    write(triage_model, tmp_path)
    assert run(tmp_path)[0] == 0
    write_with_node_changed(triage_model, tmp_path, "threshold", node_asking(triage_model, "edad", 44.5), 44.500004)
    status, printed = run(tmp_path)
    assert (status, "rows differ" in printed) == (1, True)
    convert(triage_tree(9), "triage").write(tmp_path)
    status, printed = run(tmp_path)
    assert (status, "different models" in printed) == (1, True)


def test_it_fails_on_a_leaf_that_is_one_step_off(tmp_path):
    model = convert(DecisionTreeRegressor().fit([[0], [1]], [0.25, 1.5]))
    write(model, tmp_path)
    write_with_node_changed(model, tmp_path, "value", 2, 1.5000001)
    assert run(tmp_path, "-O2 -ffast-math")[0] == 1


def test_the_files_are_marked_limited_and_always_the_same(small, tmp_path):
    assert all(map(is_generated, write(small, tmp_path, max_rows=40)))
    assert self_test_files(small, 40) == self_test_files(convert(small.estimator, "small"), 40)
    assert run(tmp_path) == (0, "ok small: no mismatch in 40 rows\n")


def test_on_an_avr_the_rows_stay_in_flash(triage_model, tmp_path):
    compiler = need_program("avr-gcc", hint="apt-get install gcc-avr avr-libc")
    size = need_program("avr-size", hint="apt-get install binutils-avr")
    write(triage_model, tmp_path)
    flags = f"-mmcu=atmega328p -std=c99 -Os -DTRIAGE_TEST_NO_MAIN {STRICT}".split()
    subprocess.run([compiler, *flags, "-c", "triage_test.c"], cwd=tmp_path, check=True, timeout=60)
    sizes = subprocess.check_output([size, "triage_test.o"], cwd=tmp_path, text=True, timeout=60)
    text, data, bss = map(int, sizes.splitlines()[1].split()[:3])
    assert 4000 < text < 10_000
    assert data + bss < 100
