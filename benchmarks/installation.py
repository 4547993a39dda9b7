"""A `graphkit` program as on a new machine, for measuring what its first commands take."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

CURRENT_PROGRAM = Path(sys.executable).with_name("graphkit")


class Installation:
    """A `graphkit` program with its own cache, which has only Neo4j's jars at first."""

    def __init__(self, directory, program=CURRENT_PROGRAM):
        self.program, self.directory = program, directory
        directory.mkdir()
        self.environment = os.environ | {"GRAPHKIT_CACHE": str(directory / "cache")}
        self.environment.pop("PYTHONPATH", None)
        with self.use_new_home("download"):
            self.time_commands([["db", "start"]])

    @contextmanager
    def use_new_home(self, name):
        """Run commands in an empty home, with nothing cached or compiled, and stop its server."""
        self.environment["GRAPHKIT_HOME"] = str(self.directory / name / "home")
        self.environment["NUMBA_CACHE_DIR"] = str(self.directory / name / "compiled")
        shutil.rmtree(self.directory / "cache/datasets", ignore_errors=True)
        try:
            yield
        finally:
            self.time_commands([["db", "stop"]])

    def time_commands(self, commands):
        """Run each list of arguments in `commands`, and return the total seconds."""
        start = time.perf_counter()
        for arguments in commands:
            process = subprocess.run(
                [self.program, *arguments],
                env=self.environment,
                cwd=self.directory,
                capture_output=True,
            )
            assert process.returncode == 0, process.stderr
        return time.perf_counter() - start

    def get_cache_size(self):
        """Return the bytes that are cached for the datasets."""
        return sum(path.stat().st_size for path in self.directory.glob("cache/datasets/*/*"))
