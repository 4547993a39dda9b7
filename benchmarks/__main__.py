"""`python -m benchmarks [PART]...` runs benchmarks and rewrites their tables in docs/.

A part is a module, such as `species`, or one of its `measure_*` functions, such as `species.cafa3`.
"""

import importlib
import logging
import os
import sys

from graphkit.utils import directories

MODULE_NAMES = (
    "previous_release",
    "first_annotation",
    "steps",
    "commands",
    "scale",
    "stackers",
    "accuracy",
    "peers",
    "species",
    "lists",
    "names",
    "screens",
    "genomes",
    "complexes",
    "enrichment",
    "interologs",
    "pages",
    "papers",
)


def main(parts):
    unknown_names = {part.partition(".")[0] for part in parts} - {*MODULE_NAMES, "coefficients"}
    if unknown_names:
        sys.exit(f"PART must be one of {', '.join(MODULE_NAMES)}, got {', '.join(unknown_names)}.")
    # A separate server ensures that none of the user's datasets is replaced.
    default_home = str(directories.get_cache_directory() / "benchmarks")
    os.environ["GRAPHKIT_HOME"] = os.environ.get("GRAPHKIT_BENCHMARK_HOME") or default_home
    os.environ.pop("NEO4J_URI", None)
    logging.getLogger("graphkit").setLevel(logging.ERROR)
    for part in parts or MODULE_NAMES:
        module_name, _, table_name = part.partition(".")
        module = importlib.import_module(f"benchmarks.{module_name}")
        getattr(module, f"measure_{table_name}" if table_name else "run_benchmarks")()


if __name__ == "__main__":
    main(sys.argv[1:])
