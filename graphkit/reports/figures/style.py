"""The shared figure style, multi-panel layouts, and saving figures.

Evaluation reports, studies and screens all draw with these. Figures are created without pyplot,
so no display is needed. A *panel* is one subplot, and a *series* one line, such as a method's.
"""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graphkit.errors import GraphkitError
from graphkit.methods import CONTROL_METHOD
from graphkit.utils import filesystem

# Based on Okabe and Ito's palette, which colour-blind readers can distinguish.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31"]
PANEL_SIZE_INCHES = 3.3, 2.8
FIGURE_SUFFIXES = ".svg", ".pdf", ".png"
_CONTROL_COLOR = "#8A8A8A"
# A series whose name starts with one of these is a negative control, such as "shuffled targets".
_CONTROL_PREFIXES = CONTROL_METHOD, "shuffled"
_LINE_STYLES = ["-", "--", ":", "-."]
_MIN_FIGURE_WIDTH_INCHES = 4.6
_LEGEND_HEIGHT_INCHES = 0.5
# Estimated widths: a legend entry's line sample with its padding, and one character of its label.
_LEGEND_HANDLE_INCHES = 0.6
_CHARACTER_INCHES = 0.07
_RC_PARAMS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # TrueType, so that text stays editable.
    "svg.hashsalt": "graphkit",  # Makes SVG output reproducible.
    "text.parse_math": False,  # Names may contain dollar signs.
}


def use_style() -> AbstractContextManager[None]:
    """Return a context manager that applies the shared matplotlib settings."""
    return matplotlib.rc_context(_RC_PARAMS)


@contextmanager
def create_panels(
    titles: Sequence[str],
    max_columns: int = 3,
    panel_size: tuple[float, float] = PANEL_SIZE_INCHES,
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure with one titled panel per title, and add a shared legend on exit.

    Args:
        titles: The panel titles, in row-major order.
        max_columns: The maximum number of panels in a row.
        panel_size: The width and height of each panel in inches.
    """
    column_count = max(min(max_columns, len(titles)), 1)
    row_count = max(math.ceil(len(titles) / column_count), 1)
    width = max(panel_size[0] * column_count, _MIN_FIGURE_WIDTH_INCHES)
    height = panel_size[1] * row_count + _LEGEND_HEIGHT_INCHES
    with use_style():
        figure = Figure(figsize=(width, height), layout="constrained")
        axes = [
            figure.add_subplot(row_count, column_count, index, title=title)
            for index, title in enumerate(titles, start=1)
        ]
        yield figure, axes
        _add_shared_legend(figure, axes)


def _add_shared_legend(figure: Figure, axes: list[Axes]) -> None:
    """Add one legend below the panels, with each distinct label once."""
    handle_by_label: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        handle_by_label.update(zip(labels, handles, strict=True))
    if not handle_by_label:
        return
    max_label_length = max(map(len, handle_by_label))
    entry_width_inches = _LEGEND_HANDLE_INCHES + _CHARACTER_INCHES * max_label_length
    max_columns = int(figure.get_figwidth() / entry_width_inches)
    figure.legend(
        handle_by_label.values(),
        handle_by_label,
        loc="outside lower center",
        ncols=max(min(len(handle_by_label), max_columns), 1),
    )


def assign_line_styles(series_names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the `color` and `linestyle` arguments of `Axes.plot` for each series.

    The line style changes whenever the colours are exhausted. Negative controls are grey, and
    their line styles start at dashed.

    Examples:
        >>> assign_line_styles(["gfl", "shuffled targets"])
        {'gfl': {'color': '#0072B2', 'linestyle': '-'},
         'shuffled targets': {'color': '#8A8A8A', 'linestyle': '--'}}
    """
    controls = [name for name in series_names if name.startswith(_CONTROL_PREFIXES)]
    predictors = [name for name in series_names if name not in controls]
    styles = {}
    for index, name in enumerate(predictors):
        cycle_count, color_index = divmod(index, len(COLORS))
        line_style = _LINE_STYLES[cycle_count % len(_LINE_STYLES)]
        styles[name] = {"color": COLORS[color_index], "linestyle": line_style}
    for index, name in enumerate(controls, start=1):
        line_style = _LINE_STYLES[index % len(_LINE_STYLES)]
        styles[name] = {"color": _CONTROL_COLOR, "linestyle": line_style}
    return styles


def draw_diagonal(ax: Axes) -> None:
    """Draw the line y = x across the unit square."""
    ax.plot([0, 1], [0, 1], color="#CCCCCC", linewidth=1)


def draw_line_panels(
    table: pd.DataFrame,
    panel_column: str,
    series_column: str,
    x: tuple[str, str],
    y: tuple[str, str],
    *,
    panel_size: tuple[float, float] = PANEL_SIZE_INCHES,
    marker: str | None = None,
    diagonal: bool = False,
    **axes_properties: Any,
) -> Figure:
    """Draw a faceted line plot.

    Args:
        table: One row per point.
        panel_column: Each of its values gets a panel.
        series_column: Each of its values gets a line.
        x: The column and the label of the x axis.
        y: The column and the label of the y axis.
        panel_size: The width and height of each panel in inches.
        marker: A matplotlib marker. By default, only a series of one point has a marker.
        diagonal: Also draw the line y = x.
        **axes_properties: Passed to each panel's `Axes.set`.
    """
    (x_column, x_label), (y_column, y_label) = x, y
    axes_properties = {"ylim": (0, None)} | axes_properties
    line_styles = assign_line_styles(table[series_column].unique().tolist())
    titles = table[panel_column].unique().tolist()
    with create_panels(titles, panel_size=panel_size) as (figure, axes):
        for ax, (_, rows) in zip(axes, table.groupby(panel_column, sort=False), strict=True):
            if diagonal:
                draw_diagonal(ax)
            for name, points in rows.groupby(series_column, sort=False):
                default_marker = "o" if len(points) == 1 else None
                ax.plot(
                    points[x_column],
                    points[y_column],
                    label=name,
                    marker=marker or default_marker,
                    **line_styles[name],
                )
            ax.set(xlabel=x_label, ylabel=y_label, **axes_properties)
    return figure


def validate_figure_output(path: filesystem.PathLike) -> None:
    """Raise if a figure cannot be written to `path`, so that a command fails before its work."""
    _get_figure_format(path)
    filesystem.validate_output(path)


def save_figure(figure: Figure, path: filesystem.PathLike, dpi: int = 200) -> None:
    """Write `figure` atomically, in the format that the suffix of `path` names."""
    figure_format = _get_figure_format(path)
    with use_style(), filesystem.write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format=figure_format, dpi=dpi)


def _get_figure_format(path: filesystem.PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FIGURE_SUFFIXES:
        raise GraphkitError(
            f"A figure's filename must end in one of {', '.join(FIGURE_SUFFIXES)}, got '{path}'."
        )
    return suffix.removeprefix(".")


def render_svg(figure: Figure) -> bytes:
    """Return `figure` as SVG, without a date, so that the output is reproducible."""
    buffer = io.BytesIO()
    with use_style():
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
