"""Rewriting a homolog's product name. The expected names apply NCBI's naming guidelines."""

import pytest

from graphkit.prediction.product_names import Strength, format_product, parse_product_name


def format_generic(name, strength=Strength.FUNCTION):
    return format_product(name.generic, min(strength, name.max_strength), name.family)


@pytest.mark.parametrize(
    ("description", "expected_specific", "expected_generic"),
    [
        ("Enolase 2", "enolase 2", "enolase"),
        ("Tubulin beta-2 chain", "tubulin beta-2 chain", "tubulin beta chain"),
        ("Peptide chain release factor 1", *["peptide chain release factor 1"] * 2),
        ("Cytochrome c oxidase subunit 2", *["cytochrome c oxidase subunit 2"] * 2),
        ("Biotin carboxylase, chloroplastic", *["biotin carboxylase"] * 2),
        ("Probable transcription factor At4g00610", *["putative transcription factor"] * 2),
        ("Uncharacterized oxidoreductase Rv1144", *["putative oxidoreductase"] * 2),
        ("THO complex subunit 6 homolog", *["THO complex subunit 6"] * 2),
        ("Heat shock 70 kDa protein 1A", "heat shock protein 70", "heat shock protein 70"),
        ("Histone H3.3", "histone H3.3", "histone H3"),
        ("Putative esterase F42H10.6", *["putative esterase"] * 2),
        ("60 kDa chaperonin", "chaperonin", "chaperonin"),
        ("Multicopper oxidase CueO", "multicopper oxidase CueO", "multicopper oxidase"),
        ("DNA repair protein RAD51", "DNA repair protein RAD51", "RAD51 family DNA repair protein"),
        ("Protein SDA1", "protein SDA1", "SDA1 family protein"),
        (
            "Inactive pancreatic lipase",
            "inactive pancreatic lipase",
            "pancreatic lipase family protein",
        ),
        ("Calcineurin B homologous protein", *["calcineurin B homologous protein"] * 2),
        ("Ubiquitin-conjugating enzyme E2-17 kDa", *["ubiquitin-conjugating enzyme E2"] * 2),
        ("Transporter ABC homolog 1", "transporter ABC1", "transporter"),
        ("Kinesin homolog 3", "kinesin 3", "kinesin"),
        ("Regulator of RpoS", *["regulator of RpoS"] * 2),
        ("Mitochondrial DnaJ homolog", *["mitochondrial DnaJ"] * 2),
        ("Reductase [NADP(+), L-forming]", *["reductase [NADP(+), L-forming]"] * 2),
        ("Kinase, ADP-binding subunit DhaL", *["kinase, ADP-binding subunit DhaL"] * 2),
        ("Fructokinase, liver type", "fructokinase, liver type", "fructokinase"),
        (
            "NACHT, LRR and PYD domains-containing protein 3",
            "NACHT, LRR and PYD domains-containing protein 3",
            "NACHT, LRR and PYD domains-containing protein",
        ),
        ("Holliday junction resolvase", *["Holliday junction resolvase"] * 2),
        ("Breast cancer type 1 susceptibility protein", "protein ABC1", "ABC1 family protein"),
        ("Uncharacterized protein YMR196W", "", "hypothetical protein"),
        ("Uncharacterized protein YgcP", "", "hypothetical protein"),
        ("hypothetical protein", "", "hypothetical protein"),
    ],
)
def test_only_transferable_parts_are_kept(description, expected_specific, expected_generic):
    name = parse_product_name(description, "ABC1", False)

    assert (name.specific, format_generic(name)) == (expected_specific, expected_generic)


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Mitochondrial pyruvate carrier 1", "pyruvate carrier"),
        ("Elongation factor Tu, mitochondrial", "elongation factor Tu"),
        ("Large ribosomal subunit protein uL2m", "large ribosomal subunit protein uL2"),
    ],
)
def test_prokaryote_gets_no_organelle(description, expected):
    assert format_generic(parse_product_name(description, "", True)) == expected


@pytest.mark.parametrize("strength", [Strength.DOMAIN, Strength.FAMILY, Strength.PUTATIVE])
def test_name_of_a_domain_is_not_weakened_again(strength):
    name = parse_product_name("SET domain-containing protein 4", "SETD4", False)

    assert format_generic(name, strength) == "SET domain-containing protein"
