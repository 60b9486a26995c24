import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from report.builders import build_survival_rows, build_table

from methprog.report.figures import plots
from methprog.report.figures.style import VERMILION


def test_ratio_beyond_axis_is_arrow_and_not_point():
    axes = Figure().add_subplot()
    plots.plot_estimates(axes, pd.DataFrame({"estimate": [2, 85], "lower": [1, 8], "upper": [4, 900]}), ["a", "b"])
    points, left_arrows, right_arrows = (
        np.ma.compress_rows(collection.get_offsets()).tolist() for collection in axes.collections[1:]
    )
    assert (points, left_arrows, right_arrows) == ([[2, 0]], [], [[50, 1]])


def test_survival_plot_has_censoring_marks_and_numbers_at_risk():
    axes = Figure().add_subplot()
    plots.plot_survival_curves(axes, build_table("survival_curves", build_survival_rows(["high"])), "", ["low", "high"])
    curve, censoring_marks = axes.lines
    assert curve.get_color() == VERMILION
    assert list(censoring_marks.get_xdata()) == [1, 2]
    assert {text.xy[0]: text.get_text() for text in axes.texts} == {0: "4", 0.5: "4", 1: "4", 1.5: "2", 2: "2"}


def test_survival_plot_without_curves_is_not_estimable():
    axes = Figure().add_subplot()
    plots.plot_survival_curves(axes, pd.DataFrame(), "")
    assert [text.get_text() for text in axes.texts] == ["not estimable"]


def test_z_scores_skip_missing_values_and_constant_columns():
    z_scores = plots.compute_z_scores(np.array([[1, 5], [3, 5], [np.nan, 5]]))
    np.testing.assert_array_equal(z_scores, [[-1, np.nan], [1, np.nan], [np.nan, np.nan]])
