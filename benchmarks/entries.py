"""Each tool's C for a model, with the least that makes it a function from float32 readings to a class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import MinMaxScaler

from benchmarks.cases import Case
from treeflash.support.choices import LAYOUTS

_INT16_MAX = 32767


@dataclass(frozen=True)
class Entry:
    files: dict[str, str]
    codes: tuple[int, ...] = ()  # what it returns for each class, where that is not the position
    takes_length: bool = False

    function = "model_predict"

    def driver(self, n_features: int) -> str:
        parameters, arguments = (", int32_t length", f", {n_features}") if self.takes_length else ("", "")
        return f"""
int32_t model_predict(const float *x{parameters});
void chip_step(const float *x, void *record) {{ *(int32_t *)record = model_predict(x{arguments}); }}
"""


def _treeflash(layout: str, case: Case) -> Entry:
    return Entry(case.model.generate("c", layout).files, case.model.ir.outputs[0].codes)


@np.errstate(all="warn", under="ignore")  # put back afterwards: importing emlearn makes NumPy raise everywhere
def _emlearn(case: Case) -> Entry:
    import emlearn

    # Without predict_proba each tree has one caller, so the compiler inlines it: faster and smaller.
    code = emlearn.convert(case.estimator, method="inline", dtype="float").save(name="model", include_proba=False)
    return Entry({"model.c": code}, takes_length=True)


@np.errstate(all="warn", under="ignore")
def _emlearn_int16(case: Case) -> Entry:
    """As emlearn's example on feature types does it: scale each feature to the type's range, and fit on the result."""
    import emlearn

    scaler = MinMaxScaler((0, _INT16_MAX))
    estimator = clone(case.estimator).fit(scaler.fit_transform(case.train).astype(np.int16), case.labels)
    code = emlearn.convert(estimator, method="inline", dtype="int16_t").save(name="scaled", include_proba=False)
    used = np.flatnonzero(estimator.feature_importances_)
    steps = ", ".join(f"{{{i}, {scaler.scale_[i]:.9e}f, {scaler.min_[i]:.9e}f}}" for i in used)
    wrapper = f"""
static const struct {{ int16_t feature; float scale, offset; }} steps[] = {{{steps}}};

int32_t model_predict(const float *x)
{{
    int16_t scaled[{estimator.n_features_in_}];
    for (int i = 0; i < {len(used)}; i++) {{
        const int32_t value = (int32_t)(x[steps[i].feature] * steps[i].scale + steps[i].offset);
        scaled[steps[i].feature] = value < 0 ? 0 : value > {_INT16_MAX} ? {_INT16_MAX} : value;
    }}
    return scaled_predict(scaled, {estimator.n_features_in_});
}}
"""
    return Entry({"model.c": code + wrapper})


def _micromlgen(case: Case) -> Entry:
    from micromlgen import port

    wrapper = """
#include <stdint.h>
#include "model.h"
extern "C" int32_t model_predict(const float *x) { return Eloquent::ML::Port::Model().predict((float *)x); }
"""
    # It uses nothing from this header, which a freestanding compiler lacks.
    header = port(case.estimator, classname="Model").replace("#include <cstdarg>", "")
    return Entry({"model.h": header, "model.cpp": wrapper})


def _m2cgen(case: Case) -> Entry:
    import m2cgen

    n_features, n_classes = case.estimator.n_features_in_, len(case.estimator.classes_)
    wrapper = f"""
#include <stdint.h>

int32_t model_predict(const float *x)
{{
    double input[{n_features}], output[{n_classes}];
    int best = 0;
    for (int i = 0; i < {n_features}; i++) input[i] = x[i];
    score(input, output);
    for (int i = 1; i < {n_classes}; i++) if (output[i] > output[best]) best = i;
    return best;
}}
"""
    # What a C library's header would give it: a memcpy that the compiler may inline.
    code = m2cgen.export_to_c(case.estimator).replace("#include <string.h>", "#define memcpy __builtin_memcpy")
    return Entry({"model.c": code + wrapper})


ENTRIES: dict[str, Callable[[Case], Entry]] = {
    **{layout: partial(_treeflash, layout) for layout in LAYOUTS},
    "emlearn": _emlearn,
    "micromlgen": _micromlgen,
    "emlearn-int16": _emlearn_int16,
    "m2cgen": _m2cgen,
}
RIVALS = ("emlearn", "micromlgen")
"""The best peer of a cell is the better of these, right or wrong."""
