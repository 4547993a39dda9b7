"""Checks after parsing that every option which the user set had an effect.

An option that is silently ignored would store a different dataset than the user expects. Each
parser records the options that it used in its table's `statistics.applied_options`, and these are
compared with `LoadPlan.explicit_options`, the names of those that the user set.
"""

from graphkit.errors import GraphkitError
from graphkit.loading.inputs import InputTable, select_entries, select_tables
from graphkit.loading.parse import validate_columns_used
from graphkit.loading.plan import LoadPlan, has_same_name
from graphkit.utils.option_names import format_option


def validate_options_applied(plan: LoadPlan, tables: list[InputTable]) -> None:
    """Raise if one of `plan.explicit_options` applied to none of `tables`."""
    if "columns" in plan.explicit_options:
        validate_columns_used(plan.options, [table.statistics for table in tables])
    if "min_score" in plan.explicit_options:
        for file_name, _ in plan.options.file_min_scores:
            _validate_min_score_applied(file_name, plan, tables)

    messages = {
        "channels": f"{format_option('channels')} has no effect: no network is a STRING file, or "
        "stored from one, that has these channels.",
        "genetic": f"{format_option('genetic', True)} has no effect: no network that was read has "
        "a genetic interaction.",
        "min_score": f"{format_option('min-score')} has no effect: no network has a score. Assign "
        f"its column the role score of {format_option('columns')}.",
        "rna": f"{format_option('rna', True)} has no effect: no network that was read has a "
        "protein-RNA interaction.",
    }
    unapplied_options = plan.explicit_options - _collect_applied_options(tables)
    for option, message in messages.items():
        if option in unapplied_options:
            raise GraphkitError(message)


def note_unapplied_options(plan: LoadPlan, tables: list[InputTable]) -> None:
    """Add a note to the statistics of each table that a filter did not apply to."""
    # `max_pubmed` drops the interactions of later publications. It is inherited if only the
    # extended dataset was loaded with it, and then does not filter the new files.
    has_explicit_max_pubmed = "max_pubmed" in plan.explicit_options
    has_inherited_max_pubmed = "max_pubmed" in plan.stored_options and not has_explicit_max_pubmed
    has_min_score = "min_score" in _collect_applied_options(tables)
    if has_explicit_max_pubmed:
        for table in select_tables(tables, "associations"):
            table.statistics.notes.append("--max-pubmed does not apply to associations")
    for table in select_tables(tables, "network"):
        applied_options, notes = table.statistics.applied_options, table.statistics.notes
        if has_min_score and "min_score" not in applied_options:
            notes.append("--min-score does not apply to it")
        if has_inherited_max_pubmed and not table.is_stored and "max_pubmed" not in applied_options:
            notes.append("the copied dataset's --max-pubmed does not apply to it")


def _collect_applied_options(tables: list[InputTable]) -> set[str]:
    return set().union(*(table.statistics.applied_options for table in tables))


def _validate_min_score_applied(file_name: str, plan: LoadPlan, tables: list[InputTable]) -> None:
    """Raise if `min_score="FILE:X"` applied neither to that file nor to the stored rows."""
    candidates = [
        table for table in tables if not table.file or has_same_name(table.file.name, file_name)
    ]
    if "min_score" in _collect_applied_options(candidates):
        return
    message = f"{format_option('min-score')} has no effect: {file_name} has no score"
    associations = select_entries(plan.entries, "associations")
    if any(has_same_name(entry["name"], file_name) for entry in associations):
        message += ", or is stored already. To filter stored associations, pass their file again"
    raise GraphkitError(f"{message}.")
