"""One small estimator for each shape of answer that a driver must handle."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.models import wisconsin

ROWS, _, LABELS, _ = wisconsin()
STRICT = "-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror"


def by_port():
    table = pd.DataFrame({"港口": ["南安普敦", "Cherbourg", "Queenstown"] * 4, "age": range(12)})
    encode = make_column_transformer((OneHotEncoder(), ["港口"]), remainder="passthrough")
    return make_pipeline(encode, DecisionTreeClassifier(random_state=0)).fit(
        table, ["幸存", "no", "no"] * 3 + ["no"] * 3
    )


SHAPES = {
    "two outputs": lambda: DecisionTreeClassifier(max_depth=3).fit(ROWS, np.c_[LABELS == "benign", ROWS.index % 3]),
    "number": lambda: DecisionTreeRegressor(max_depth=3).fit(ROWS, ROWS.iloc[:, 0]),
    "two numbers": lambda: DecisionTreeRegressor(max_depth=3).fit(ROWS, ROWS.iloc[:, :2]),
    "invalid rows": lambda: GradientBoostingClassifier(n_estimators=3).fit(ROWS, LABELS == "benign"),
    "anomaly score": lambda: IsolationForest(n_estimators=3, max_samples=16, random_state=0).fit(ROWS),
    "categories": by_port,
}
