import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss

from balancing_nb import BalancingClassifier, BalancingRegressor, Network, bagging, plots
from balancing_nb.simulations import simulate

NAMES = ["$a$", "<b>x</b>", "_hidden", r"$\broken{$"]
MODEL_PLOTS = [plots.plot_weights, plots.plot_error_ambiguity, plots.plot_learning_curves]


class Broken(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("broken")

    def predict(self, X):
        return np.zeros(len(X))


class _Private(Ridge):
    pass


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 4)), columns=NAMES, index=rng.permutation(80))
    X["day"] = pd.date_range("2020-01-01", periods=80, tz="Europe/Amsterdam")[::-1]
    X["label"] = NAMES * 20
    return X, (1000 * (X["$a$"] + rng.normal(size=80))).rename(NAMES[3])


@pytest.fixture(scope="module")
def model(data):
    with pytest.warns(FitFailedWarning):
        return BalancingRegressor([Network(), _Private(), Broken()], 12, "balancing", random_state=0).fit(*data)


@pytest.fixture(scope="module")
def labels(data):
    return np.array(NAMES)[np.digitize(data[1], [-500, 500])]


@pytest.fixture(scope="module")
def classifier(data, labels):
    booster = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5, early_stopping=True)
    return BalancingClassifier([Network(), booster], 4, random_state=0).fit(data[0], labels)


def legend_names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def assert_literal(texts, names):
    assert set(names) <= {text.get_text() for text in texts}
    assert not any(text.get_parse_math() for text in texts)
    texts[0].figure.savefig(io.BytesIO())


def test_weights_are_the_bars_and_failures_are_marked(model, ax):
    assert plots.plot_weights(model, ax) is ax
    bars = sorted(ax.patches, key=lambda bar: bar.get_x())
    np.testing.assert_allclose([bar.get_height() for bar in bars], model.weights_)
    assert len({bar.get_facecolor() for bar in bars}) == 3
    assert list(ax.lines[-1].get_xdata()) == [2, 5, 8, 11]
    assert {"_Private", "failed"} <= set(legend_names(ax))


def test_a_legend_of_many_kinds_stays_above_the_bars(data):
    ax = plots.plot_weights(BalancingRegressor([Ridge()] * 9, 9, "bagging", random_state=0).fit(*data))
    ax.figure.draw_without_rendering()
    plt.close(ax.figure)
    assert ax.get_legend().get_window_extent().y0 > max(bar.get_window_extent().y1 for bar in ax.patches)


def test_error_against_ambiguity_shows_the_working_members(model, ax):
    plots.plot_error_ambiguity(model, ax)
    points, working = np.vstack([dots.get_offsets() for dots in ax.collections]), np.isfinite(model.errors_)
    assert sorted(map(tuple, points)) == sorted(zip(model.ambiguities_[working], model.errors_[working], strict=True))
    filled = sum((dots.get_facecolors()[:, 3] > 0).sum() for dots in ax.collections)
    assert filled == np.count_nonzero(model.weights_)


def test_learning_curves_bottom_out_at_the_validation_error(model, ax):
    plots.plot_learning_curves(model, ax)
    expected = model.summary().query("kind == 'Network'")["validation_error"]
    np.testing.assert_allclose([np.nanmin(line.get_ydata()) for line in ax.lines], expected, rtol=1e-3)


def test_boosting_curves_are_in_the_units_of_the_target(data, ax):
    model = BalancingRegressor(random_state=0).fit(*data)
    plots.plot_learning_curves(model, ax)
    errors = model.summary().query("kind == 'boosted trees'")["validation_error"]
    last_points = np.array([line.get_ydata()[-1] for line in ax.lines])
    assert len(errors) and all(np.isclose(last_points, error, 1e-3).any() for error in errors)


@pytest.mark.parametrize("member", [Ridge(), HistGradientBoostingRegressor(max_iter=2)])
def test_no_learning_curves_is_an_error(data, member):
    with pytest.raises(ValueError, match="No member has a learning curve"):
        plots.plot_learning_curves(BalancingRegressor(member, 2, random_state=0).fit(*data))


@pytest.mark.parametrize("plot", MODEL_PLOTS)
def test_unfitted_model(plot):
    with pytest.raises(NotFittedError):
        plot(BalancingRegressor())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", MODEL_PLOTS)
def test_one_member_and_a_constant_target(plot, data):
    settings = dict(plt.rcParams)
    ax = plot(BalancingRegressor(Network(), 1, random_state=0).fit(data[0], np.ones(80)))
    ax.figure.savefig(io.BytesIO())
    plt.close(ax.figure)
    assert legend_names(ax)[0] == "Network"
    assert all(plt.rcParams[name] == value for name, value in settings.items() if name != "backend")


def test_intervals_keep_each_target_with_its_prediction(model, data, ax):
    X, y = data
    plots.plot_intervals(model, X, y, ax=ax)
    order = model.predict(X).argsort()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), model.predict(X)[order])
    np.testing.assert_allclose(ax.lines[1].get_ydata(), y.to_numpy()[order])


def test_intervals_against_a_column(model, data, ax):
    X, y = data
    plots.plot_intervals(model, X, y, level=[0.9, 0.5], against=NAMES[3], ax=ax)
    expected = np.column_stack([X[NAMES[3]], *model.predict_interval(X, 0.9)])[X[NAMES[3]].to_numpy().argsort()]
    drawn = [(x, low, high) for (x, low), (_, high) in ax.collections[1].get_segments()]
    np.testing.assert_allclose(drawn, expected)
    assert_literal([ax.xaxis.label, ax.yaxis.label], [NAMES[3]])


@pytest.mark.parametrize("form", [lambda day: "day", lambda day: list(day.dt.date), pd.DatetimeIndex])
def test_intervals_against_dates(model, data, ax, form):
    X, y = data
    plots.plot_intervals(model, X, y, against=form(X["day"]), ax=ax)
    assert ax.lines[1].get_xdata()[0] == np.datetime64("2020-01-01")
    np.testing.assert_allclose(ax.lines[1].get_ydata(), y.to_numpy()[::-1])


def test_intervals_against_categories(model, data, ax):
    plots.plot_intervals(model, data[0], against="label", ax=ax)
    assert_literal(ax.get_xticklabels(), NAMES)


@pytest.mark.parametrize("table", [lambda x: x[:, None], lambda x: pl.DataFrame({"x": x})])
def test_one_input_is_the_axis_without_its_missing_values(table, ax):
    x = np.append(np.linspace(1, 0, 30), np.nan)
    model = BalancingRegressor(Ridge(), 5, random_state=0).fit(table(x), np.arange(31))
    plots.plot_intervals(model, table(x), ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), x[-2::-1])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"against": "nope"}, "no column 'nope'"), ({"against": [1]}, "1 values"), ({"y": [1]}, "y must have shape")],
)
def test_bad_interval_arguments(model, data, options, message):
    with pytest.raises(ValueError, match=message):
        plots.plot_intervals(model, data[0], **options)


def test_relevance_shows_the_largest_on_top(ax):
    table = pd.DataFrame({"relevance": [2, 4, -1, 3, 1], "std": 0.5}, index=[*NAMES[:2], "least", *NAMES[2:]])
    plots.plot_relevance(table, max_columns=4, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == [1, 2, 3, 4]
    assert ax.get_yticklabels()[-1].get_text() == NAMES[1]
    assert_literal(ax.get_yticklabels(), NAMES)


def test_relevance_needs_its_table(model):
    with pytest.raises(ValueError, match="model.relevance"):
        plots.plot_relevance(model)


def test_a_classifiers_weights_and_errors(classifier):
    left, right = Figure().subplots(2)
    bars = sorted(plots.plot_weights(classifier, left).patches, key=lambda bar: bar.get_x())
    np.testing.assert_allclose([bar.get_height() for bar in bars], classifier.weights_)
    assert plots.plot_error_ambiguity(classifier, right).get_ylabel() == "estimated Brier score"


def test_a_classifiers_learning_curves_are_log_losses(classifier, ax):
    assert plots.plot_learning_curves(classifier, ax).get_ylabel() == "validation log loss"
    pool, curves = classifier.pool_, [line.get_ydata() for line in ax.lines]
    kept = [np.nanmin(curve) for curve in curves] + [curve[-1] for curve in curves]  # a booster keeps its last tree
    assert len(curves) == 4
    for outputs, rows in zip(pool.outputs, pool.held_out, strict=True):
        assert np.isclose(kept, log_loss(pool.y[rows], outputs[rows]), rtol=0.02).any()


def test_a_classifiers_relevance_and_explanation(classifier, data, labels):
    X, (left, right) = data[0], Figure().subplots(2)
    assert len(plots.plot_relevance(classifier.relevance(X, labels), ax=left).patches) == X.shape[1]
    top = plots.plot_explanation(classifier.explain(X[:1], X[:10]), X, ax=right).patches[-1]
    assert top.get_x() + top.get_width() == pytest.approx(classifier.predict_proba(X[:1]).max())


def test_a_classifier_has_no_intervals(classifier, data):
    with pytest.raises(ValueError, match="plot_reliability"):
        plots.plot_intervals(classifier, data[0])


def test_reliability_needs_rows_and_labels_together(classifier, data, labels):
    for half in {"X": data[0]}, {"y": labels}:
        with pytest.raises(ValueError, match="both X and y"):
            plots.plot_reliability(classifier, **half)


def test_a_distilled_model_has_intervals_but_no_members(model, data, ax):
    student = model.distil(data[0])
    plots.plot_intervals(student, data[0], ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.sort(student.predict(data[0])))
    for plot in MODEL_PLOTS:
        with pytest.raises(ValueError, match="DistilledRegressor has no members"):
            plot(student)


def test_figure1_takes_the_spread_within_each_split():
    decreases = {"split": [0, 0, 1, 1], "draw": [0, 1, 0, 1], "decrease": [9, 11, 27, 33]}
    left, right = plots.plot_figure1(pd.DataFrame(decreases).assign(size=5, method="bagging"), Figure().subplots(2))
    assert left.lines[0].get_xydata().tolist() == [[5, 20]]
    np.testing.assert_allclose(left.collections[0].get_segments(), [[[5, 10], [5, 30]]])
    np.testing.assert_allclose(right.lines[0].get_ydata(), 2 * np.sqrt(2))


def test_figure1_names_any_method(data):
    results = simulate(*data, dict.fromkeys(NAMES, bagging), n_estimators=4, cv=2, sizes=[2], n_draws=2, random_state=0)
    _, right = plots.plot_figure1(results, Figure().subplots(2))
    assert_literal(right.get_legend().get_texts(), NAMES)
    with pytest.raises(ValueError, match="sizes"):
        plots.plot_figure1(results[results["draw"] == 0])
