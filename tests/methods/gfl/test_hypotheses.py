"""GFL's hypotheses, with other organisms and InterPro."""

from pytest import approx

import graphkit as gk
from graphkit.methods.gfl import Gfl
from graphkit.methods.gfl.hypotheses import estimate_unknown_probabilities
from graphkit.model import Queries
from tests.support.loading import assert_proteomes_equal
from tests.support.synthetic_data import (
    ONTOLOGY,
    make_gaf_row,
    make_go_id,
    make_is_a_line,
    make_obo_stanza,
)

FISSION_YEAST = 4896


def test_hypotheses_use_other_organisms_and_interpro(
    dataset_name, make_load_arguments, write_file, tmp_path
):
    ontology = ONTOLOGY + make_obo_stanza("D", make_is_a_line("A"))
    other_organism_rows = [
        *(make_gaf_row(f"X{index}", "D", taxon=FISSION_YEAST) for index in range(3)),
        make_gaf_row("X9", "C", "IEA", taxon=FISSION_YEAST),  # not experimental
        make_gaf_row("P3", "C"),  # the dataset's own species
    ]
    interpro2go = "".join(
        f"InterPro:IPR{entry} name > GO:name ; {make_go_id(term)}\n"
        for entry, term in enumerate("ABDAB")
    )
    family_tree = "IPR0::a::\n--IPR1::b::\n--IPR2::c::\n--IPR3::d::\n----IPR4::e::\n"
    dataset = gk.load(
        dataset_name,
        **make_load_arguments(annotations="P1:A P2:B", ontology=ontology),
        reference=write_file("other.gaf", "".join(other_organism_rows)),
        interpro=[write_file("interpro2go", interpro2go), write_file("tree", family_tree)],
    )
    proteome = dataset.interactome()

    unknown_probabilities = estimate_unknown_probabilities(proteome.ontology, proteome.interpro)
    hypotheses = Gfl.fit(proteome, "process").get_fold_model(Queries.known([2])).hypotheses

    # One of four subfamilies stays at A: (1 + 1) / (4 + 2). B and D share the rest as 1 to 3.
    assert unknown_probabilities[proteome.ontology.get_index(make_go_id("A"))] == approx(1 / 3)
    expected_ids = [make_go_id(term) for term in "ABD"]
    assert proteome.ontology.terms.id[hypotheses.terms].tolist() == expected_ids
    assert hypotheses.distributions.toarray()[0] == approx([1 / 3, 1 / 6, 1 / 2])
    assert make_go_id("D") in set(dataset.predict("P3", method="gfl", all=True).term)

    dataset.export(tmp_path / "export")
    reloaded = gk.load(dataset_name + "2", recipe=tmp_path / "export")
    copied = gk.load(dataset_name + "3", from_=dataset_name)
    assert_proteomes_equal(reloaded.interactome(), proteome)
    assert_proteomes_equal(copied.interactome(), proteome)
