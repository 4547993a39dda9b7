"""Inspecting prediction tables."""


def get_protein_scores(table, protein):
    return table[table.protein == protein].set_index("term").score
