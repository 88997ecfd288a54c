"""The estimators that the benchmarks compare."""

from typing import Any

from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from evinam_core import EviNAMClassifier, EviNAMRegressor


def estimator(task: str, **settings: Any) -> Any:
    return (EviNAMRegressor if task == "regression" else EviNAMClassifier)(**settings)


def numeric_encoder() -> ColumnTransformer:
    """Standardised numbers and one-hot labels, for methods that take nothing else."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    labels = make_pipeline(
        FunctionTransformer(lambda frame: frame.astype(object).map(str)),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (labels, make_column_selector(dtype_exclude="number")),
    )
