"""A lazy index of the protein names in other files, used to identify a table's columns.

A column in which most cells are known names probably contains proteins. A gene's *primary* names
are its key in a file and its symbol, such as `YML032C` and `RAD52`. Its *secondary* names are its
other ids and its synonyms, which are less reliable because genes may share them.
"""

from collections.abc import Callable, Mapping

# Returns the primary names (keys and symbols) and the secondary names (other ids and synonyms).
# Each maps to its gene's symbol, or to an empty string.
type NameProvider = Callable[[], tuple[Mapping[str, str], Mapping[str, str]]]


class NameIndex:
    """A set of protein names. Most loads never query it, so providers are called on first use."""

    def __init__(self, *providers: NameProvider) -> None:
        self._pending_providers = list(providers)
        self._primary_names: set[str] = set()
        self._lowercase_names: set[str] = set()
        self._symbol_by_name: dict[str, str] = {}

    def add_provider(self, provider: NameProvider) -> None:
        """Add a function that returns more names. The next query calls it."""
        self._pending_providers.append(provider)

    def __contains__(self, name: str) -> bool:
        """Return whether `name` is a primary or secondary name, ignoring case."""
        self._load_pending_providers()
        return name.lower() in self._lowercase_names

    def __bool__(self) -> bool:
        """Return whether any name is known. This calls the pending providers."""
        self._load_pending_providers()
        return bool(self._lowercase_names)

    def is_primary_name(self, name: str) -> bool:
        """Return whether `name` is exactly a key or a symbol.

        Synonyms do not count: `NA`, for example, is a synonym of the human gene XK.
        """
        self._load_pending_providers()
        return name in self._primary_names

    def get_symbol(self, name: str) -> str:
        """Return the symbol of the gene that has exactly this name, or an empty string."""
        self._load_pending_providers()
        return self._symbol_by_name.get(name, "")

    def _load_pending_providers(self) -> None:
        """Call each provider that has not been called yet, newest first, and index its names."""
        while self._pending_providers:
            provider = self._pending_providers.pop()
            primary_names, secondary_names = provider()
            self._primary_names.update(primary_names)
            self._lowercase_names.update(
                map(str.lower, primary_names), map(str.lower, secondary_names)
            )
            # A secondary name never replaces an entry. A primary name does, if it has a symbol.
            self._symbol_by_name = {**secondary_names, **self._symbol_by_name}
            self._symbol_by_name.update(
                (name, symbol) for name, symbol in primary_names.items() if symbol
            )
