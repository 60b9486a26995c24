"""QC figures of the samples that came as reads."""

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from methprog.report.figures.style import BLUE, VERMILION, add_reference_line, create_panels
from methprog.report.read_qc import ALIGNMENT_MEASURES, READ_CURVES
from methprog.report.view import ResultView


def draw_alignment_qc(results: ResultView) -> Figure | None:
    """Draw each sample's alignment and conversion measures, with their QC thresholds."""
    if "read_curves" not in results:
        return None
    qc_config = results.summary.config.qc
    thresholds = {
        "mapping_rate": qc_config.min_mapping,
        "duplicate_rate": qc_config.max_duplicates,
        "mean_depth": qc_config.min_depth,
        "conversion_control": qc_config.min_conversion,
        "conversion_non_cpg": qc_config.min_conversion,
        "methylated_control": qc_config.min_control_methylation,
    }
    qc = results.get_rows("qc").dropna(subset="reads_used").reset_index(drop=True)
    columns = [column for column in thresholds if qc[column].notna().any()]
    has_passed = qc["failure"] == ""
    figure, panels = create_panels(len(columns), 3, 1.7)
    for axes, column in zip(panels, columns, strict=True):
        axes.plot(qc[column][has_passed], ".", color=BLUE, label="passes")
        axes.plot(qc[column][~has_passed], "x", color=VERMILION, label="fails a gate")
        add_reference_line(axes, y=thresholds[column])
        axes.set(title=ALIGNMENT_MEASURES[column].title, xlabel="Samples", xticks=[])
    panels[0].legend()
    return figure


def draw_read_curves(results: ResultView) -> Figure | None:
    """Draw each sample's M-bias and insert size curves, with their median."""
    if "read_curves" not in results:
        return None
    curves = results.get_rows("read_curves").groupby("curve")
    figure, panels = create_panels(len(curves), 3, 2.0)
    for axes, (curve_name, points) in zip(panels, curves, strict=True):
        lines = [sample_points[["x", "y"]].to_numpy() for _, sample_points in points.groupby("sample")]
        axes.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.6, alpha=max(3 / (len(lines) + 2), 0.1)))
        axes.plot(points.groupby("x")["y"].median(), color="black", linewidth=1, label="median")
        title, x_label, y_label = READ_CURVES[str(curve_name)]
        axes.set(title=title, xlabel=x_label, ylabel=y_label, ylim=(0, None if curve_name == "inserts" else 1))
    panels[0].legend()
    return figure
