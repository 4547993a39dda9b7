"""Rewriting a homolog's product name for another organism's protein.

The rules are those of the International Protein Nomenclature Guidelines, which NCBI applies to
submitted genomes. A *symbol* is a gene's or a protein's short name, such as RAD51 or RecA. A *locus
tag*, such as At3g54460, is a position in one genome, and is never transferred.
"""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from graphkit.model.proteins import HYPOTHETICAL_PROTEIN

_CACHE_SIZE = 1 << 17  # names; more than Swiss-Prot has with experimental terms

# As in Rv1144, CG10681, At3g54460, DDB_G0267, F42H10.6, SPAC17A5.08, YBR123W, orf19.1 and C1orf112.
_LOCUS_TAG = (
    r"(?!UPF|DUF)(?:[\w.:-]*(?:[0-9]{4}|_)[\w.-]*"
    r"|[A-Z]+[0-9]+(?:[0-9]|[A-Z][0-9]+[A-Z]?)\.[0-9]+[a-z]?"
    r"|Y[A-P][LR][0-9]{3}[WC](?:-[A-Z])?|\w*(?:orf|ORF)[0-9]\S*)"
)
_LOCUS_TAG_PATTERN = re.compile(_LOCUS_TAG)
_GENE_SYMBOL_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-.,;][A-Za-z0-9]+)?")
_COMPARTMENT = (
    r"(?:mitochondrial|chloroplast(?:ic)?|(?:amylo|chromo)plastic|plastid(?:ial|ic)?|apicoplast"
    r"|peroxisomal|glyoxysomal|glycosomal|lysosomal|vacuolar|cytoplasmic|cytosolic"
    r"|organellar chromatophore)"
)
_HOMOLOG = r"(?:homolog|ortholog)(?:ue)?"
# Group 1 is the family's symbol in "DNA repair protein RAD51 homolog 3".
_NUMBERED_HOMOLOG = re.compile(rf"(\w+) {_HOMOLOG} [0-9A-Z]{{1,2}}(?=,|$)")
_UNCERTAIN_PREFIX = re.compile(
    r"(?i)^(?:(?:probable|putative|possible|potential|predicted|uncharacteri[sz]ed) )+"
)
# A name of a disease or a phenotype says nothing about the protein of another species.
_PHENOTYPE = re.compile(
    r"(?i)\b(?:cancer|carcinoma|\w+(?:blastoma|sarcoma)|melanoma|lymphoma|leukemia|syndrome"
    r"|disease(?! resistance)|dystrophy|deafness|retardation|autism|susceptibility|abnormal(?:ity)?"
    r"|defective|lethal|uncoordinated|up-?regulated|overexpressed|chromosomal region)\b"
)
# What remains of a name that states no function, such as "Uncharacterized membrane protein YbaN".
_UNINFORMATIVE = re.compile(
    r"(?i)(?:(?:hypothetical|unnamed|unknown|conserved|secreted|expressed|gene|product|protein"
    r"|of|function|family|\S{1,2})(?: |$))*"
)
# A name such as "protein hedgehog", in which no word states a function.
_NICKNAME = re.compile(
    r"protein (?!.*(?:ase\b|transport|export|subunit|factor|regulat|inhibitor|receptor)).*"
)
# A name that already claims only a family or a domain.
_FAMILY_NAME = re.compile(r"\bfamily\b|-containing|(?:-like|-related|repeat) protein")
_SYMBOL_WORD = re.compile(r"[A-Z][a-z]{2}[A-Z][0-9]?|[A-Z][A-Za-z]{2,}-?[0-9]+[A-Za-z]?")
# After these words, a symbol tells the function and not the paralog, or completes the phrase.
_BEFORE_DESIGNATOR = re.compile(
    r"\b(?:subunit|component|chaperone|chaperonin|nucleoporin|of|to|for|with|by|from|in|on|at|and"
    rf"|{_COMPARTMENT}|nuclear)$"
)
# A capitalized first word is kept if it is a symbol or a proper noun, or has at most three letters.
_COMMON_FIRST_WORD = re.compile(
    r"(?!(?:Golgi|Holliday|Toll|Rieske|Kunitz|Kazal|Fanconi|Krueppel|Hermansky|Niemann|Bowman"
    r"|Baeyer|Tudor|Cajal|Delta\()(?![a-z]))"
    r"(?:[A-Z][a-z]{3,}|All|Bis|Cap|Cis|Egg|End|Eye|Fat|Gap|Gem|Ion|Oil|Wax|Low|Non|Pre|Pro|Rod|Sex|Two|Di|De|Co)\b"
)


def _compile_rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


# Each rule is a pattern and its replacement. These remove what holds only for the homolog.
_ORGANISM_RULES = _compile_rules(
    (r" \(Fragments?\)| \[[A-Z][a-z]+ [a-z][^\]]*\]$| isoform X[0-9]+| precursor$|\.$", ""),
    (rf", {_COMPARTMENT}(?:/\w+)*(?: isoform| isozyme)?(?: [0-9]+)?(?=,|$)", ""),
    (rf"(?i)[ -]{_HOMOLOG}\b(?! o[fn] )", ""),
    (r"([Hh]eat shock(?: cognate)?) ([0-9]+)[.0-9]* kDa protein.*", r"\1 protein \2"),
    (r"(?: of)?(?:^|[ -])[0-9./]+[ -]?kDa(?: isoform)?", ""),
    (rf"(?:^| )\(?{_LOCUS_TAG}\)?(?= |,|$)", ""),
    (r"^(UPF[0-9]+) (?!family)(.*)", r"\1 family \2"),
)
_PROKARYOTE_RULES = _compile_rules(
    (rf"(?i)\b(?:{_COMPARTMENT}|eukaryotic|nuclear|endoplasmic reticulum|Golgi) ", ""),
    (r"\b([ub][LS][0-9]+)[mc]\w*", r"\1"),  # an organelle's ribosomal protein
)
# These remove what distinguishes paralogs. The number of a subunit or a factor is its function.
_PARALOG_RULES = _compile_rules(
    # What follows a comma is a qualifier, unless it closes a bracket or has the name's noun.
    (r", (?![^(\[]*[)\]]|.*\b(?:and|subunit|chain|component|protein|domains?)\b).*", ""),
    (r",? (?:isoform|isozyme|isoenzyme|member)s? \S+(?: and \S+)?$", ""),
    (r"\b([ueb][LS][0-9]+[mc]?)[A-Cw-z]\b", r"\1"),  # a copy of a ribosomal protein
    (r"(?i)\b(alpha|beta|gamma|delta|mu|sigma)-[0-9]\w?(?= chain|$)", r"\1"),
    (r"^([Hh]istone H[0-9][AB]?)(?:\.[0-9].*| type .*)", r"\1"),
    (r"(?<=[0-9])-[A-Z0-9]$", ""),
    (
        r"^(?!.*\b(?:subunit|factor|component|type|class|complex|family|shock protein"
        r"|[Cc]ytochrome)[ -]\S+$)"
        r"(.*(?:[a-z]{2}[A-Z]{0,2}|[\])]|P450|subunit \S+))[ -][0-9]+(?:[A-Za-z][0-9]*|\.[0-9]+)?$",
        r"\1",
    ),
    (r" subfamily [0-9A-Z]+\b.*", ""),
)
# These complete a name that has lost its last words.
_NOUN_RULES = _compile_rules(
    (r"\b(domain|repeat|motif)(?:-containing)?$", r"\1-containing protein"),
    (r"(family(?: [0-9]+)?|-like|-related)$", r"\1 protein"),
)


class Strength(IntEnum):
    """How much of a homolog's name the evidence supports, in ascending order."""

    NONE = 0
    DOMAIN = 1
    FAMILY = 2
    PUTATIVE = 3
    FUNCTION = 4


class ProductName(NamedTuple):
    """The transferable parts of a homolog's name. Both names are empty if it states nothing.

    Attributes:
        specific: The name for an ortholog, such as "DNA repair protein RAD51".
        generic: The name for any member of the family, such as "DNA repair protein".
        max_strength: The strongest form of `generic` that the homolog's own name supports.
        family: The symbol that `generic` lacks, such as "RAD51", if it says little without one.
    """

    specific: str
    generic: str
    max_strength: Strength
    family: str = ""


def is_gene_symbol(name: str) -> bool:
    """Return whether `name` may name a gene in another species.

    Examples:
        >>> list(filter(is_gene_symbol, ["recA", "unc-54", "ARG5,6", "Rv1144", "l(2)gl", "w"]))
        ['recA', 'unc-54', 'ARG5,6']
    """
    is_well_formed = len(name) > 1 and _GENE_SYMBOL_PATTERN.fullmatch(name)
    return bool(is_well_formed) and not _LOCUS_TAG_PATTERN.fullmatch(name)


@lru_cache(_CACHE_SIZE)
def parse_product_name(description: str, symbol: str, is_for_prokaryote: bool) -> ProductName:
    """Return what may be transferred of a homolog's `description`.

    Args:
        description: The homolog's product name.
        symbol: Its gene symbol, or "".
        is_for_prokaryote: Whether the name is for a protein of a bacterium or an archaeon.

    Examples:
        >>> parse_product_name("Probable aconitate hydratase 2, mitochondrial", "aco2", False)[:2]
        ('putative aconitate hydratase 2', 'aconitate hydratase')
    """
    name, uncertain_count = _UNCERTAIN_PREFIX.subn("", description)
    homolog = _NUMBERED_HOMOLOG.search(name)
    if homolog and symbol.lower().startswith(homolog[1].lower()):  # The symbol has the number.
        name = name.replace(homolog[0], symbol.upper() if homolog[1].isupper() else symbol)
    name = _apply_rules(name, _ORGANISM_RULES)
    if is_for_prokaryote:
        name = _apply_rules(name, _PROKARYOTE_RULES)
    if _PHENOTYPE.search(name):
        name = f"protein {symbol}"
    if _COMMON_FIRST_WORD.match(name):
        name = name[0].lower() + name[1:]
    if _UNINFORMATIVE.fullmatch(name):
        return ProductName("", "", Strength.NONE)

    head, last_symbol = _split_symbol(name, symbol)
    generic = _apply_rules(head, _PARALOG_RULES)
    is_only_symbol = _UNINFORMATIVE.fullmatch(generic)
    if is_only_symbol or _NICKNAME.fullmatch(generic):
        if uncertain_count:
            return ProductName("", "", Strength.NONE)
        family = (name if is_only_symbol else generic).removeprefix("protein ")
        return ProductName(name, family, Strength.FAMILY)
    strength = Strength.PUTATIVE if uncertain_count else Strength.FUNCTION
    specific = format_product(name, strength)
    if generic.startswith("inactive "):
        return ProductName(specific, generic.removeprefix("inactive "), Strength.FAMILY)
    family = last_symbol if generic.endswith(" protein") else ""
    return ProductName(specific, generic, strength, family)


def format_product(name: str, strength: Strength, family: str = "") -> str:
    """Return `name` in the form that claims no more than `strength`, with `family` if it is set.

    Examples:
        >>> [format_product("flavodoxin", strength) for strength in list(Strength)[1:4]]
        ['flavodoxin domain-containing protein', 'flavodoxin family protein', 'putative flavodoxin']
    """
    if not name or strength == Strength.NONE:
        return HYPOTHETICAL_PROTEIN
    name = _apply_rules(name, _NOUN_RULES)
    if _FAMILY_NAME.search(name):
        return name
    if family and strength >= Strength.FAMILY:
        family = family.upper() if family.islower() else family
        return f"{family} family {name.removeprefix('protein ')}"
    if strength == Strength.FUNCTION:
        return name
    if strength == Strength.PUTATIVE:
        return f"putative {name}"
    suffix = "family protein" if strength == Strength.FAMILY else "domain-containing protein"
    return f"{name.removesuffix(' protein')} {suffix}"


def _apply_rules(name: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        name = pattern.sub(replacement, name)
    return name.strip(" ,")


def _split_symbol(name: str, symbol: str) -> tuple[str, str]:
    """Return `name` without its last word, and that word, if it is the symbol of a paralog."""
    head, _, word = name.rpartition(" ")
    is_symbol = word.lower() == symbol.lower() or _SYMBOL_WORD.fullmatch(word)
    return (
        (head, word) if head and is_symbol and not _BEFORE_DESIGNATOR.search(head) else (name, "")
    )
