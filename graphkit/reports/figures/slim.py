"""The bar chart of a genome's proteins by the terms of a GO slim, a small set of broad terms."""

import textwrap
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphkit.model.ontology import ASPECT_BY_NAMESPACE
from graphkit.reports.figures.screen_style import add_axes_in_inches
from graphkit.reports.figures.style import COLORS, use_style

MAX_TERMS_PER_ASPECT = 15
_FONT_SIZE = 8
_MAX_LABEL_CHARACTERS = 58
# In inches. The width is that of a journal's page. A fixed layout takes half the time to draw.
_WIDTH, _LABEL_WIDTH, _RIGHT_MARGIN = 7.0, 3.5, 0.2
_ROW_HEIGHT, _AXIS_HEIGHT, _TOP_MARGIN = 0.155, 0.5, 0.1


def draw_slim_counts(table: pd.DataFrame, protein_count: int) -> Figure:
    """Draw a bar for each of the most frequent terms, in one block per aspect and on one scale.

    Args:
        table: `term_name`, `aspect` and the count of `proteins`, in descending order by aspect.
        protein_count: The number of all proteins, for the axis label.
    """
    table = table[table.proteins > 0].groupby("aspect").head(MAX_TERMS_PER_ASPECT)
    # Each aspect has a row for its heading, and half a row of space above that.
    axes_height = max(len(table) + 1.5 * table.aspect.nunique(), 2) * _ROW_HEIGHT
    with use_style():
        figure = Figure(figsize=(_WIDTH, axes_height + _AXIS_HEIGHT + _TOP_MARGIN))
        axes_width = _WIDTH - _LABEL_WIDTH - _RIGHT_MARGIN
        ax = add_axes_in_inches(figure, _LABEL_WIDTH, _AXIS_HEIGHT, axes_width, axes_height)
        # Labels are texts and not ticks, which are several times slower to create.
        add_label = partial(
            ax.text, -0.02, ha="right", va="center", transform=ax.get_yaxis_transform()
        )
        position = 0.0
        for color, (namespace, aspect) in zip(COLORS, ASPECT_BY_NAMESPACE.items(), strict=False):
            rows = table[table.aspect == aspect]
            if rows.empty:
                continue
            heading = namespace.replace("_", " ").capitalize()
            add_label(position + 1, heading, color=color, weight="bold")
            positions = [position + 2 + index for index in range(len(rows))]
            ax.barh(positions, rows.proteins, height=0.75, color=color)
            for y, name, count in zip(positions, rows.term_name, rows.proteins, strict=True):
                label = textwrap.shorten(name, _MAX_LABEL_CHARACTERS, placeholder="…")
                add_label(y, label, size=_FONT_SIZE)
                ax.text(count, y, f" {count:,}", size=_FONT_SIZE - 1, va="center")
            position += len(rows) + 1.5
        max_count = max(table.proteins, default=1)
        ax.set(xlim=(0, 1.12 * max_count), ylim=(max(position, 1) + 0.3, 0.3), yticks=[])
        ax.set_xlabel(f"Proteins (of {protein_count:,})")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:,.0f}")
    return figure
