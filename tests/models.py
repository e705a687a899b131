"""The data and the models that many tests share. Do not change what these return: it is cached."""

from functools import cache
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

ROOT = Path(__file__).parents[1]
TRIAGE_CSV = ROOT / "examples" / "data" / "triage.csv"


@cache
def triage():
    """X_train, X_test, y_train, y_test."""
    table = pd.read_csv(TRIAGE_CSV)
    labels = table.pop("nivel")
    return train_test_split(table, labels, test_size=0.25, stratify=labels, random_state=42)


@cache
def wisconsin():
    """X_train, X_test, y_train, y_test."""
    data = load_breast_cancer(as_frame=True)
    table = data.data[["mean radius", "mean texture", "mean concave points"]]
    labels = data.target.map(dict(enumerate(data.target_names.tolist())))
    return train_test_split(table, labels, test_size=171, stratify=data.target, random_state=42)


@cache
def triage_tree(max_depth=10):
    rows, _, labels, _ = triage()
    return DecisionTreeClassifier(max_depth=max_depth, random_state=0).fit(rows, labels)


@cache
def wisconsin_tree():
    rows, _, labels, _ = wisconsin()
    return DecisionTreeClassifier(max_depth=4, random_state=0).fit(rows, labels)
