"""The dot plot of a gene list's enriched terms."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from graphkit.reports.figures.style import COLORS, use_style

_TITLE_BY_ASPECT = {
    "process": "Biological process",
    "function": "Molecular function",
    "component": "Cellular component",
}
_MAX_TERMS_PER_ASPECT = 10
_WIDTH_INCHES = 7.0  # two columns of a journal
_ROW_INCHES, _PANEL_INCHES, _MARGIN_INCHES, _MIN_HEIGHT_INCHES = 0.27, 0.4, 0.6, 2.8
_LABEL_WIDTH = 50  # characters in each of a label's two lines
_MAX_DOT_AREA, _MIN_DOT_AREA = 170, 10
_COLOR_MAP = LinearSegmentedColormap.from_list("fdr", ["#CFE6F5", COLORS[0], "#06243A"])
_GRID_COLOR = "#E3E3E3"


def draw_enrichment(table: pd.DataFrame, max_fdr: float) -> Figure:
    """Draw each aspect's most significant terms that are not redundant, from `Dataset.enrich`."""
    table = table[~table.repeats]
    rows = table.groupby("aspect").head(_MAX_TERMS_PER_ASPECT)
    aspects = [aspect for aspect in _TITLE_BY_ASPECT if aspect in set(rows.aspect)]
    height = _ROW_INCHES * len(rows) + _PANEL_INCHES * len(aspects) + _MARGIN_INCHES
    with use_style():
        figure = Figure((_WIDTH_INCHES, max(height, _MIN_HEIGHT_INCHES)), layout="constrained")
        if rows.empty:
            message = f"Nothing is enriched at a false discovery rate of {max_fdr:g}."
            figure.text(0.5, 0.5, message, horizontalalignment="center")
            return figure

        rows = rows.assign(significance=-np.log10(rows.fdr.clip(np.finfo(float).tiny)))
        norm = Normalize(-np.log10(max_fdr), max(rows.significance.max(), 1 - np.log10(max_fdr)))
        area_per_gene = _MAX_DOT_AREA / rows.with_term.max()
        row_counts = rows.aspect.value_counts()[aspects]
        grid = figure.add_gridspec(len(aspects), 2, height_ratios=row_counts, width_ratios=[5, 1])
        axes = [figure.add_subplot(grid[index, 0]) for index in range(len(aspects))]
        for ax, aspect in zip(axes, aspects, strict=True):
            terms = rows[rows.aspect == aspect]
            dots = ax.scatter(
                terms.fold_enrichment,
                range(len(terms)),
                s=_compute_dot_areas(terms.with_term, area_per_gene),
                c=terms.significance,
                cmap=_COLOR_MAP,
                norm=norm,
                edgecolors="#333333",
                linewidths=0.4,
                zorder=3,
            )
            total_count = np.sum(table.aspect == aspect)
            suffix = f" ({len(terms)} of {total_count})" if total_count > len(terms) else ""
            ax.set_title(_TITLE_BY_ASPECT[aspect] + suffix, loc="left")
            ax.set_yticks(range(len(terms)), map(_wrap_label, terms.term_name), linespacing=0.9)
            x_limits = 1, max(1.5 * rows.fold_enrichment.max(), 5)
            ax.set(xscale="log", xlim=x_limits, ylim=(len(terms) - 0.4, -0.6))
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if x_limits[1] < 300 else (1,)))
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            ax.xaxis.set_minor_formatter(NullFormatter())
            ax.tick_params(axis="y", length=0, labelsize=8)
            ax.tick_params(labelbottom=ax is axes[-1])
            ax.grid(axis="y", color=_GRID_COLOR)
        axes[-1].set_xlabel("Fold enrichment")

        key = figure.add_subplot(grid[:, 1])
        key.set_axis_off()
        bar_height = min(0.35, 1.2 / figure.get_figheight())
        bar_axes = key.inset_axes((0.1, 0.55, 0.18, bar_height))
        figure.colorbar(
            dots, bar_axes, label="\N{MINUS SIGN}log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO} FDR"
        )
        counts = np.array(MaxNLocator(3, integer=True).tick_values(0, rows.with_term.max()))
        for count in counts[(counts > 0) & (counts <= rows.with_term.max())]:
            area = _compute_dot_areas(count, area_per_gene)
            key.scatter([], [], area, "white", edgecolors="#333333", label=f"{count:,.0f}")
        key.legend(
            title="Genes",
            loc="upper left",
            bbox_to_anchor=(-0.1, 0.5),
            labelspacing=0.9,
            scatteryoffsets=[0.5],
        )
    return figure


def _compute_dot_areas(gene_counts: pd.Series | float, area_per_gene: float) -> np.ndarray:
    return np.maximum(gene_counts * area_per_gene, _MIN_DOT_AREA)


def _wrap_label(name: str) -> str:
    return textwrap.fill(name, _LABEL_WIDTH, max_lines=2, placeholder=" \N{HORIZONTAL ELLIPSIS}")
