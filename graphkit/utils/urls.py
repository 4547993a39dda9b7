"""Removing passwords, tokens and keys from URLs.

The URL of an input file is stored with its dataset and appears in messages and results, which
users share. A query parameter keeps its value only if its name is on an allowlist.
"""

import re
from urllib.parse import unquote

REDACTED = "<redacted>"

# Parameters that select or format data, as UniProt, QuickGO, GOlr, STRING, BioGRID, NCBI and file
# hosts name them, in lower case without punctuation. Any other may be a credential, even `id`:
# a Google Drive id grants access to a shared file.
_PUBLIC_PARAMETERS = re.compile(
    "aspect|assembly|build|channel|columns|compressed|count|database|dataset|date|db|dl|download"
    "|downloadlimit|evidence|evidencecode|export|fields|file|filename|filter|fl|fmt|format|fq"
    "|genelist|geneproductid|geneproducttype|gid|goid|identifiers|include(header|isoform)"
    "|includeinteractors|inline|interspeciesexcluded|limit|max|maxresults|minscore|name|networktype"
    "|offset|order|organism|organismid|output|page|pagesize|proteome|q|query|raw|ref|release"
    "|requiredscore|retmax|retmode|rettype|reviewed|rows|searchnames|selectedfields|sheet|size|sort"
    "|species|start|taxid|taxon|taxonid|taxonusage|term|type|v|version|wt|year"
)
# Matches `user:password@` in `https://user:password@host/`. The second alternative is a password
# with an unescaped `/`, `?` or `#`, as in `https://user:pass/word@host/`. Its lookahead excludes a
# port, so nothing matches in `https://host:8080/a@b`.
_USER_INFO = re.compile(r"(?<=://)(?:[^/?#]*|[^/:\[]*:(?![0-9]*(?:[/?#]|$)).*)@")
# All that follows the first `?` or `;`, up to the fragment.
_PARAMETER_SECTION = re.compile(r"(?<=[?;])[^#]*")
# Matches `api_key`, but not a token that starts with a digit or has more than 32 characters.
_PARAMETER_NAME = re.compile(r"[A-Za-z][\w.-]{0,31}")


def redact_url(url: str) -> str:
    """Return `url` with `REDACTED` for its user info and for each value that may be a secret.

    For example, `https://me:pw@host/f?format=tsv&key=1` becomes
    `https://<redacted>@host/f?format=tsv&key=<redacted>`. A local path is returned unchanged.
    """
    if "://" not in url:
        return url
    url, separator, fragment = _USER_INFO.sub(f"{REDACTED}@", url, count=1).partition("#")
    return _PARAMETER_SECTION.sub(_redact_parameters, url, count=1) + separator + fragment


def _redact_parameters(parameters: re.Match[str]) -> str:
    return re.sub(r"[^?;&]+", lambda match: _redact_parameter(match[0]), parameters[0])


def _redact_parameter(parameter: str) -> str:
    """Return a public `name=value` unchanged. Otherwise redact the value, or a bare token whole."""
    name, _, value = parameter.partition("=")
    is_public = _PUBLIC_PARAMETERS.fullmatch(re.sub("[_-]", "", name.lower()))
    # A value may be another URL, or contain parameters of its own.
    if is_public and not re.search("[=@]|://", unquote(value)):
        return parameter
    # A token may stand alone, and end in base64's padding.
    has_name = value.strip("=") and _PARAMETER_NAME.fullmatch(name)
    return f"{name}={REDACTED}" if has_name else REDACTED
