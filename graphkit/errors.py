"""The exceptions for problems that the user can fix. Each message says how."""


class GraphkitError(Exception):
    """The base class. The command line prints the message without a traceback.

    A message names an option through `format_option`, so that it has the syntax of the interface
    in use.
    """

    @property
    def message(self) -> str:
        """The same text as `str(error)`."""
        return str(self)


class InputError(GraphkitError):
    """An input file is invalid.

    Attributes:
        file: The file's name.
        cause: What is wrong with it.
        line: The line number, if the problem is on one line.
    """

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = file, cause, line

    def __str__(self) -> str:
        location = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{location}: {self.cause}"


class UnknownNameError(GraphkitError):
    """A name matches no dataset, protein or term, or matches several."""


class DownloadError(GraphkitError):
    """A file could not be downloaded completely."""


class DatabaseError(GraphkitError):
    """Neo4j could not be started, reached or used."""
