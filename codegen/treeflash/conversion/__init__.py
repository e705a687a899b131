"""An estimator together with what treeflash read from it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from treeflash.compiler import ir
from treeflash.compiler.driver import compile_model
from treeflash.compiler.emitters import Generated
from treeflash.compiler.importers import import_model
from treeflash.compiler.lowering.layout import MemoryBudget
from treeflash.loading import load
from treeflash.loading.bundles import Bundle, is_bundle
from treeflash.loading.labels import with_labels, with_stored_names
from treeflash.loading.placeholders import require_whole
from treeflash.loading.scalers import in_front, missing_scaler_notice, names_to_keep, needless_scaler_notice
from treeflash.support.errors import ScalerWarning, TreeflashError
from treeflash.support.output import write_files
from treeflash.windows.pipelines import take_window, with_window


@dataclass(frozen=True, eq=False, repr=False)
class ConvertedModel:
    estimator: Any  # of a model of windows, the part that takes their statistics
    ir: ir.Model  # as imported: its nodes have the estimator's numbers, and no pass has touched it
    accepts_rounding: bool = False  # of a column that needs more digits than a float32 has
    note: str | None = None  # what was taken from a dict, tuple or list

    @property
    def name(self) -> str:
        return self.ir.name

    def generate(self, lang: str = "c", layout: str = "auto", memory: MemoryBudget | None = None) -> Generated:
        """The code as text. `memory` tells the `auto` layout what the board has."""
        return compile_model(self.ir, lang, layout, memory or MemoryBudget())

    def write(self, folder: str | PathLike[str], lang: str = "c", layout: str = "auto") -> list[Path]:
        """Write the code into `folder`, and return the paths."""
        if notice := missing_scaler_notice(self.estimator, self.ir):
            warnings.warn(notice, ScalerWarning, stacklevel=2)
        return write_files(Path(folder), self.generate(lang, layout).files)

    def __repr__(self) -> str:
        return f"<treeflash model {self.name}: {self.ir.kind}, {self.ir.n_nodes:,} nodes>"

    def _repr_html_(self) -> str:
        from treeflash.drawing import notebook_html

        return notebook_html(self.ir)


def convert(
    estimator: Any,
    name: str = "model",
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    *,
    scaler: Any = None,
    labels: Any = None,
    entries: Sequence[object] = (),
    accept_rounding: bool = False,
) -> ConvertedModel:
    """Read a fitted estimator, or a dict, tuple or list that holds one; `entries` chooses among several.

    `scaler` is a fitted step that came before the estimator, or its file, or a list of either. `class_names`, in the
    order of `classes_`, only changes the text shown. So does `labels`: a LabelEncoder, a list or a dict, or its file.
    """
    if labels is not None and class_names is not None:
        raise TreeflashError("Both --labels and --class-names name the classes. Give only one.")
    bundle = None
    if is_bundle(estimator):
        bundle = Bundle.open(estimator, [entries] if isinstance(entries, str) else entries)
    elif entries:
        raise TreeflashError(f"A {type(estimator).__name__} has no entries to choose from. Leave out --entry.")
    estimator = core = bundle.model() if bundle else estimator
    require_whole(core, "The model")
    given = _steps(scaler)
    steps = (bundle.steps(core, given) if bundle else []) + given
    window, estimator = take_window(core)
    if window:
        if steps or feature_names is not None:
            raise TreeflashError("A model of windows names and scales its own inputs. Leave out any names and scaler.")
        core, feature_names = estimator, window.feature_names
    if steps:
        bare = import_model(core, accept_rounding=True)
        estimator = in_front(steps, core, bare)
        feature_names = names_to_keep(steps, bare) if feature_names is None else feature_names
        if notice := needless_scaler_notice(steps[-1], bare):
            if not given and not entries:
                raise TreeflashError(f"{notice} Name the entries to take with --entry (in Python, entries=[...]).")
            warnings.warn(f"{notice} If it was fitted on raw readings, leave the scaler out.", stacklevel=2)
    model = import_model(estimator, name, feature_names, class_names, accept_rounding)
    if class_names is None:
        labels = bundle.labels(model) if bundle and labels is None else labels
        model = with_stored_names(model, core) if labels is None else with_labels(model, labels)
    model = with_window(model, window) if window else model
    return ConvertedModel(estimator, model, accept_rounding, bundle.conclude() if bundle else None)


def _steps(scaler: Any) -> list[Any]:
    steps = []
    for given in scaler if isinstance(scaler, list | tuple) else [] if scaler is None else [scaler]:
        step = load(given) if isinstance(given, str | PathLike) else given
        steps.append(Bundle.open(step).only_step() if is_bundle(step) else step)
    return steps
