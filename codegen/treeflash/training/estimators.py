"""Builds the estimator, from scikit-learn's own parts only."""

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_array

from treeflash.training.data.inputs import Inputs
from treeflash.training.settings import Settings

# Fewer than scikit-learn's 100, since the model has to fit on a board.
_USUAL_TREES = {"tree": 1, "forest": 25, "boosting": 50}

_MOST_ONE_HOT = 32  # categories in a column
_ONE_HOT_CELLS = 25_000_000  # in all: the encoded table is dense, since sparse trees take no missing values


def n_trees(settings: Settings) -> int:
    """For boosting, the rounds."""
    return settings.trees or _USUAL_TREES[settings.model]


def learner(settings: Settings, has_classes: bool, n_rows: int, class_weights: dict[Any, float]) -> Any:
    """The tree or the ensemble. Each kind takes missing numbers as they are."""
    options: dict[str, Any] = {"random_state": 0}
    if isinstance(settings.max_depth, int):
        options["max_depth"] = settings.max_depth
    if settings.max_leaves:
        options["max_leaf_nodes"] = settings.max_leaves
    if settings.criterion:
        options["criterion"] = settings.criterion
    if settings.min_leaf:
        options["min_samples_leaf"] = settings.min_leaf
    if settings.balanced or class_weights:
        options["class_weight"] = class_weights or "balanced"

    if settings.model == "forest":
        forest = ensemble.RandomForestClassifier if has_classes else ensemble.RandomForestRegressor
        return forest(n_trees(settings), **options)
    if settings.model == "boosting":
        boosting = ensemble.HistGradientBoostingClassifier if has_classes else ensemble.HistGradientBoostingRegressor
        # With the usual 20, a small table could not be split at all.
        options.setdefault("min_samples_leaf", min(20, max(1, n_rows // 20)))
        return boosting(max_iter=n_trees(settings), early_stopping=False, **options)
    return (DecisionTreeClassifier if has_classes else DecisionTreeRegressor)(**options)


def encoder(inputs: Inputs, n_rows: int) -> ColumnTransformer | None:
    """One column for each category where there is room, so that a question can single out any of them."""
    if not (inputs.categories or inputs.codes or inputs.is_rounded):
        return None
    one_hot, width = set(), 0
    for name, labels in sorted(inputs.categories.items(), key=lambda item: len(item[1])):
        width += len(labels)
        if len(labels) <= _MOST_ONE_HOT and width * n_rows <= _ONE_HOT_CELLS:
            one_hot.add(name)
    numbers: dict[float | None, list[str]] = {}
    for name in inputs.names:
        if name not in inputs.categories:
            numbers.setdefault(inputs.codes.get(name), []).append(name)
    steps = [
        *(
            ("numbers" if code is None else f"missing {code!r}", _for_numbers(code, inputs.is_rounded), names)
            for code, names in numbers.items()
        ),
        (
            "categories",
            OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32),
            [name for name in inputs.categories if name in one_hot],
        ),
        (
            "many categories",
            OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, dtype=np.float32),
            [name for name in inputs.categories if name not in one_hot],
        ),
    ]
    return ColumnTransformer([step for step in steps if step[2]])


def _for_numbers(code: float | None, is_rounded: bool) -> Pipeline | str:
    steps = []
    if code is not None:
        # An imputer that looks for a code refuses NaN, and cannot write NaN among integers.
        steps += [_cast("float64"), _swap(np.nan, code), _swap(code, np.nan)]
    if is_rounded:
        steps.append(_cast("float32"))
    return make_pipeline(*steps) if steps else "passthrough"


def _cast(dtype: str) -> FunctionTransformer:
    return FunctionTransformer(check_array, kw_args={"dtype": dtype, "ensure_all_finite": "allow-nan"})


def _swap(old: float, new: float) -> SimpleImputer:
    return SimpleImputer(missing_values=old, strategy="constant", fill_value=new, keep_empty_features=True)


def trees_in(estimator: Any) -> Any:
    """The learner inside what `assemble` made, once it is fitted."""
    inner = estimator.estimator_ if isinstance(estimator, FixedThresholdClassifier) else estimator
    return inner[-1] if isinstance(inner, Pipeline) else inner


def assemble(encoding: ColumnTransformer | None, trees: Any, cautious: tuple[Any, float] | None) -> Any:
    estimator = trees if encoding is None else Pipeline([("encode", encoding), ("model", trees)])
    if cautious is None:
        return estimator
    label, share = cautious
    # A leaf's share and this threshold are each one rounding of a fraction, so one in five is not under 0.2.
    return FixedThresholdClassifier(estimator, threshold=share, pos_label=label, response_method="predict_proba")
