"""Resolving the paths and URLs of a request to local files.

This step of a load precedes parsing. A `LoadRequest` lists its inputs by *role*, the argument of
`load` that takes them. An input is the user's own path, URL or table, or else a `RecipeEntry` from
a recipe (a TOML file of arguments). Only a recipe's entries can be optional.
"""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from graphkit.errors import DownloadError, InputError
from graphkit.loading.inputs import FileKey, InputFile
from graphkit.loading.missing_inputs import MissingInputs, SkippedFile
from graphkit.loading.recipes import ROLES, RecipeEntry
from graphkit.loading.request import LoadRequest, get_file_name
from graphkit.store.metadata import DEFAULT_REFERENCE
from graphkit.utils.option_names import format_option
from graphkit.utils.urls import redact_url

# Small files are downloaded first, so that a wrong URL fails early. Other roles have rank 0.
_DOWNLOAD_RANKS = {
    "ids": 0,
    "sequences": 1,
    "ontology": 2,
    "network": 3,
    "annotations": 4,
    "profiles": 5,
}


def resolve_inputs(
    request: LoadRequest, cleanup: ExitStack
) -> tuple[list[InputFile], MissingInputs]:
    """Open or download the files of `request`.

    Args:
        request: The load's arguments.
        cleanup: Deletes temporary files on exit.

    Returns:
        The files in parsing order, each at most once per role; and the optional files that could
        not be opened.
    """
    arguments = [(role, argument) for role in ROLES for argument in request.files[role]]

    def get_download_priority(index: int) -> tuple[bool, int]:
        """Put the user's arguments before the recipe's, so that a typo fails early."""
        role, argument = arguments[index]
        return isinstance(argument, RecipeEntry), _DOWNLOAD_RANKS.get(role, 0)

    files_by_index: dict[int, InputFile] = {}
    files_by_location: dict[str, InputFile] = {}  # a file with several roles is opened once
    skipped_files = []
    for index in sorted(range(len(arguments)), key=get_download_priority):
        role, argument = arguments[index]
        is_optional = isinstance(argument, RecipeEntry) and argument.is_optional
        try:
            file = _open_once(role, argument, files_by_location, cleanup)
        except (DownloadError, InputError) as error:
            if is_optional:
                location = redact_url(argument.location)
                skipped_files.append(SkippedFile(role, location, checksum="", cause=str(error)))
                continue
            if isinstance(error, DownloadError):
                raise DownloadError(f"{error} {_format_advice(request, argument)}") from error
            raise
        files_by_index[index] = replace(file, role=role, is_optional=is_optional)

    # Restore the order of `arguments`. A key is a role, a checksum and a sheet or channel.
    distinct_files: dict[FileKey, InputFile] = {}
    for _, file in sorted(files_by_index.items()):
        distinct_files.setdefault(file.key, file)
    return list(distinct_files.values()), MissingInputs(skipped_files=tuple(skipped_files))


def _open_once(
    role: str, argument: Any, files_by_location: dict[str, InputFile], cleanup: ExitStack
) -> InputFile:
    """Open `argument`, memoizing a path or URL in `files_by_location`."""
    location = argument.location if isinstance(argument, RecipeEntry) else argument
    if not isinstance(location, str):
        return InputFile.from_argument(role, argument, cleanup)
    if location not in files_by_location:
        files_by_location[location] = InputFile.from_argument(role, argument, cleanup)
    return files_by_location[location]


def _format_advice(request: LoadRequest, failed_argument: Any) -> str:
    """Return instructions for loading a manual download instead of `failed_argument`."""
    prefix = "Download it by hand, in a browser or with `curl -LO`, and"
    if not isinstance(failed_argument, RecipeEntry):
        return f"{prefix} pass the saved file instead of the URL."

    # Another command may have started the load of the default reference, so its advice is a
    # complete command, which repeats the user's own files.
    is_default_reference = request.name == DEFAULT_REFERENCE
    arguments = []
    for role in ROLES:
        for argument in request.files[role]:
            if isinstance(argument, RecipeEntry) and argument == failed_argument:
                arguments.append((role, get_file_name(argument.location)))
            elif isinstance(argument, str) and is_default_reference:
                arguments.append((role, redact_url(argument)))
    if is_default_reference:
        command = ["graphkit", "load", request.name, "--recipe", request.name, "--replace"]
        for role, location in arguments:
            command += [f"--{role}", location]
        action = f"first run `{shlex.join(command)}`"
    else:
        options = " and ".join(format_option(role, location) for role, location in arguments)
        action = f"run the same command with {options}"
    return f"{prefix} {action}: a file of that name replaces the URL."
