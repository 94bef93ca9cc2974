"""Saved models keep opening. `saved_models.py` wrote the files; a released format's are never written again."""

import io
import json
import lzma
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from saved_models import answers, fit_arguments, portable_models, table
from sklearn.linear_model import Ridge

from balancing_nb import BalancingRegressor
from balancing_nb.estimator import FORMAT_VERSION

FOLDER = Path(__file__).parent / "saved"
SAVED_UNDER = {"1.7.2": "1.7.0"}.get(sklearn.__version__, sklearn.__version__)  # 1.7.0 has no wheel for Python 3.14
FORMAT_1 = FOLDER / f"format_1_sklearn_{SAVED_UNDER}.xz"
needs_its_sklearn = pytest.mark.skipif(not FORMAT_1.exists(), reason="Format 1 needs the scikit-learn that saved it.")
pytestmark = pytest.mark.filterwarnings("error", "ignore:.* from version 1.7.0 when using version 1.7.2")


def opened(path, name):
    saved, expected = pickle.loads(lzma.decompress(path.read_bytes()))[name]
    return pickle.loads(saved), expected


def assert_answers(found, expected):
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=2e-5, atol=2e-5, err_msg=name)


def modules_in(model):
    """Every module that loading `model` takes a name from."""
    found = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            found.add(module)
            return super().find_class(module, name)

    Noting(io.BytesIO(pickle.dumps(model))).load()
    return found


def assert_plain(model):
    modules = modules_in(model)
    assert {module.partition(".")[0] for module in modules} <= {"balancing_nb", "numpy", "builtins"}
    assert not [module for module in modules if "migrations" in module]


@needs_its_sklearn
@pytest.mark.parametrize("name", ["default", "networks", "own members"])
def test_format_1_answers_as_it_did_and_saves_again(name):
    model, expected = opened(FORMAT_1, name)
    again = pickle.loads(pickle.dumps(model))
    for each in model, again:
        assert_answers(answers(each, *table()), expected)
    assert model.__getstate__()["format_version"] == FORMAT_VERSION
    if name != "own members":
        assert_plain(model)


@needs_its_sklearn
@pytest.mark.parametrize("name", ["default", "networks", "own members"])
def test_format_1_has_the_new_methods_and_grows(name):
    (model, _), (X, _) = opened(FORMAT_1, name), table()
    assert np.allclose(model.predict_quantiles(X, [0.05, 0.95]), model.predict_interval(X))
    assert model.columns_.index.tolist() == model.feature_names_in_.tolist() == X.columns.tolist()
    assert np.allclose(model.explain(X[:1], X[1:3]).sum(axis=1), model.predict(X[:1])) and "Out of bag" in str(model)
    if name == "networks":
        student = model.distil(X)
        assert student.fidelity_ > 0.8 and b"green" in pickle.dumps(student) and b"shop 1" not in pickle.dumps(student)
    before = model.predict_members(X)
    model.set_params(warm_start=True, n_estimators=len(before) + 5).fit(*fit_arguments(name))
    assert np.array_equal(model.predict_members(X)[:-5], before)


@pytest.mark.skipif(sklearn.__version__ != "1.9.1", reason="Format 1 needs the scikit-learn that saved it.")
def test_format_1_from_joblib():
    X = table()[0][["size", "colour", "shop"]]
    X = X.assign(price=[f"{v},5" for v in np.arange(80) * 7 % 31], day=pd.date_range("2024", periods=80, freq="5D"))
    recorded, new = json.loads((FOLDER / "format_1.json").read_text())["answers"], X[:6].assign(size=0.25)
    for model, expected in zip(joblib.load(FOLDER / "format_1.xz"), recorded, strict=True):
        found = {"predict": model.predict(new, return_std=True), "prediction": model.predict_interval(new)}
        assert_answers(expected, found)


@pytest.mark.parametrize("name", ["default", "networks", "classifier", "distilled", "distilled classifier"])
def test_format_2_answers_as_it_did(name):
    model, expected = opened(FOLDER / "format_2.xz", name)
    assert_answers(answers(model, *table()), expected)


def test_built_in_models_hold_only_arrays_and_our_own_classes():
    for model in portable_models().values():
        assert_plain(model)


def test_an_own_member_that_cannot_be_loaded_names_both_versions(data, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn, "__version__", "0.9")
        saved = pickle.dumps(BalancingRegressor(Ridge(), 2).fit(*data))
    monkeypatch.setattr(
        Ridge, "__setstate__", lambda self, state: state["a key of the new version"] if "coef_" in state else None
    )
    with pytest.raises(RuntimeError, match=f"saved under sklearn 0.9, but this is sklearn {sklearn.__version__}"):
        pickle.loads(saved)
