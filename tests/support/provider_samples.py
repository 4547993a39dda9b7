"""Excerpts of providers' real files, and the counts that parsing each must give."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ProviderSample:
    """One file, with expected counts that were determined with plain text tools.

    Attributes:
        path: Relative to the `samples_directory` fixture.
        role: The role to parse it in.
        format_name: The format that must be detected.
        row_count: The number of rows read.
        drop_counts: The dropped row counts for some of the reasons.
        options: The `ReadOptions` to parse it with.
    """

    path: str
    role: str
    format_name: str
    row_count: int
    drop_counts: dict[str, int] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)


PROVIDER_SAMPLES = [
    ProviderSample("biogrid/cow_3.1.74.mitab", "network", "mitab", 94, {"another species": 78}),
    ProviderSample(
        "biogrid/mixed.tab3.txt",
        "network",
        "biogrid",
        50,
        {"another species": 27},
        options={"taxon": 4932},
    ),
    ProviderSample(
        "biogrid/mouse_3.2.103.tab.txt", "network", "biogrid", 240, {"another species": 231}
    ),
    ProviderSample("biogrid/yeast.tab2.txt", "network", "biogrid", 3),
    ProviderSample("blast/diamond_blastp.tsv", "homology", "blast", 200),
    ProviderSample("blast/outfmt7_comments.txt", "homology", "blast", 12),
    ProviderSample("cafa/groundtruth_cafa3_MFO.txt", "annotations", "term-table", 200),
    ProviderSample("edgelist/yeast_dip_40rows.csv", "network", "edge-list", 40),
    ProviderSample(
        "edgelist/yeast_with_header.csv",
        "network",
        "edge-list",
        359,
        {"protein-DNA interaction": 108},
    ),
    ProviderSample("fasta/uniprot_isoform.fasta", "sequences", "fasta", 1),
    ProviderSample("fasta/uniprot_proteins.fa", "sequences", "fasta", 12),
    ProviderSample("gaf/flybase_2.2.gaf.gz", "annotations", "gaf", 25),
    ProviderSample("gaf/goa_human_2.2.gaf", "annotations", "gaf", 215),
    ProviderSample("gaf/goa_yeast_2.1.gaf", "annotations", "gaf", 200),
    ProviderSample("gaf/mgi_2.2.gaf", "annotations", "gaf", 105),
    ProviderSample("gaf/pamgo_1.0_noheader.gaf", "annotations", "gaf", 200),
    ProviderSample("gaf/pombase_2.1.gaf", "annotations", "gaf", 370),
    ProviderSample("gaf/qualifiers_2.2.gaf", "annotations", "gaf", 9, {"another species": 1}),
    ProviderSample("gaf/sgd_2011_2.0.gaf", "annotations", "gaf", 190),
    ProviderSample("gpad/goa_yeast_1.1.gpa", "annotations", "gpad", 300),
    ProviderSample("gpad/gorules_errors_2.0.gpad", "annotations", "gpad", 126),
    ProviderSample("gpad/mgi_1.1.gpad", "annotations", "gpad", 231),
    ProviderSample("gpi/goa_human_1.2.gpi", "ids", "gpi", 9),
    ProviderSample("gpi/goa_yeast_1.1.gpi", "ids", "gpi", 300),
    ProviderSample("gpi/mgi_2.0.gpi", "ids", "gpi", 96),
    ProviderSample("mitab/dip_2.5.txt", "network", "mitab", 3),
    ProviderSample("mitab/flybase_2.7.tsv.gz", "network", "mitab", 86),
    ProviderSample(
        "mitab/intact_2.5.txt",
        "network",
        "mitab",
        199,
        {"another species": 140},
        options={"taxon": 7227},
    ),
    ProviderSample(
        "mitab/intact_2.5_extended31.txt",
        "network",
        "mitab",
        25,
        {"not between two proteins": 5},
        options={"taxon": 9606},
    ),
    ProviderSample("mitab/intact_2.6.txt", "network", "mitab", 2),
    ProviderSample("mitab/intact_2.7.txt", "network", "mitab", 15, {"not between two proteins": 2}),
    ProviderSample(
        "mitab/intact_2.7_intramolecular.txt", "network", "mitab", 1, {"only one interactor": 1}
    ),
    ProviderSample(
        "mitab/irefindex_2.6.txt", "network", "mitab", 3, {"not between two proteins": 1}
    ),
    ProviderSample("mitab/mbinfo_2.8_negative.txt", "network", "mitab", 4, {"negative result": 2}),
    ProviderSample(
        "mitab/mint_intact_clustered_2.5.txt",
        "network",
        "mitab",
        10,
        {"not between two proteins": 4},
    ),
    ProviderSample("ncbi/gene2go_head.tsv", "annotations", "gene2go", 9),
    ProviderSample("ncbi/gene2go_noheader.gz", "annotations", "gene2go", 61),
    ProviderSample(
        "ncbi/gene_info_16col.tsv",
        "ids",
        "gene-info",
        3,
        {"another species": 2},
        options={"taxon": 9606},
    ),
    ProviderSample("ncbi/gene_info_human_old.tsv", "ids", "gene-info", 51),
    ProviderSample("obo/go_2012_subset.obo", "ontology", "obo", 486),
    ProviderSample("obo/go_2019_viral_silencing.obo", "ontology", "obo", 51),
    ProviderSample("obo/go_nucleus_imports.obo", "ontology", "obo", 176),
    ProviderSample("obo/go_plus_apoptosis_gci.obo", "ontology", "obo", 130),
    ProviderSample("obo/goslim_generic.obo", "ontology", "obo", 149),
    ProviderSample("obo/goslim_yeast_2011.obo", "ontology", "obo", 91),
    ProviderSample(
        "obographs/goslim_pombe.json", "ontology", "obographs", 56, {"not a GO term": 2}
    ),
    ProviderSample("obographs/nucleus.json", "ontology", "obographs", 32, {"not a GO term": 21}),
    ProviderSample("sgd/SGD_features.tab", "ids", "sgd-features", 206),
    ProviderSample("sif/BINDyeast.sif", "network", "sif", 215, {"protein-DNA interaction": 3}),
    ProviderSample("sif/degenerate.sif", "network", "sif", 9),
    ProviderSample("sif/galFiltered.sif", "network", "sif", 359, {"protein-DNA interaction": 108}),
    ProviderSample("sif/multiWordProteins.sif", "network", "sif", 29),
    ProviderSample("string/3750.protein.aliases.v12.0.txt.gz", "ids", "string-names", 155),
    ProviderSample("string/3750.protein.info.v12.0.txt.gz", "ids", "string-names", 10),
    ProviderSample("string/3750.protein.links.full.v12.0.txt.gz", "network", "string", 4),
    ProviderSample(
        "string/7227.protein.links.v12.0.txt.gz",
        "network",
        "string",
        25,
        {"score below --min-score": 24},
        options={"min_score": 0.7},
    ),
    ProviderSample("string/9606.protein.links.detailed.v12.0.txt", "network", "string", 200),
    ProviderSample("string/9606.protein.physical.links.detailed.v12.0.txt", "network", "string", 3),
    ProviderSample(
        "string/web_export_13col.tsv",
        "network",
        "string",
        96,
        {"score below --min-score": 52},
        options={"channels": ("combined",), "min_score": 0.7},
    ),
    ProviderSample("string/web_export_2017_15col.tsv", "network", "string", 10),
    ProviderSample("uniprot/DROME_7227_idmapping.dat", "ids", "idmapping", 100),
    ProviderSample(
        "uniprot/idmapping_selected.tab",
        "ids",
        "idmapping",
        3,
        {"another species": 2},
        options={"taxon": 5875},
    ),
]
