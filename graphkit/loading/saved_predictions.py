"""Reading the saved predictions of an export.

`export` writes the predictions that were saved with a dataset to predictions.tsv, and a load of
that export stores them again. Each row scores one GO term for one protein, and records the method
and the dataset's version (`revision`, and the time `loaded`) that it came from.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from graphkit.errors import InputError
from graphkit.store.predictions import PREDICTION_COLUMN_TYPES

_REQUIRED_TEXT_COLUMNS = ["protein", "term", "method", "revision", "loaded"]
_FIRST_DATA_LINE = 2  # line 1 is the header
# The export puts an apostrophe before any value that a spreadsheet would evaluate as a formula.
# This captures the value's start without it: `'=A1` becomes `=A1`, but `'abc` is unchanged.
_ESCAPED_FORMULA_PATTERN = r"^'('*[=+@-])"


def read_predictions_file(path: Path) -> pd.DataFrame:
    """Return the rows of an export's predictions.tsv, typed as in `PREDICTION_COLUMN_TYPES`.

    Raises:
        InputError: The file is unreadable, lacks a column, or has a missing or invalid value.
    """
    try:
        table = pd.read_table(path, dtype="str", keep_default_na=False)
        if missing_columns := [name for name in PREDICTION_COLUMN_TYPES if name not in table]:
            raise InputError(str(path), f"it lacks the columns {', '.join(missing_columns)}.")
        table = table[list(PREDICTION_COLUMN_TYPES)]
        table = table.replace(_ESCAPED_FORMULA_PATTERN, r"\1", regex=True)
        table = table.replace({"certainty": {"": np.nan}}).astype(PREDICTION_COLUMN_TYPES)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}.") from error
    except (ValueError, OverflowError) as error:
        message = f"this is not a table of saved predictions: {str(error).strip()}."
        raise InputError(str(path), message) from error

    is_invalid = (table[_REQUIRED_TEXT_COLUMNS] == "").any(axis=1) | ~np.isfinite(table.score)
    if is_invalid.any():
        message = f"each of {', '.join(_REQUIRED_TEXT_COLUMNS)} and score must have a value."
        raise InputError(str(path), message, int(is_invalid.argmax()) + _FIRST_DATA_LINE)
    return table
