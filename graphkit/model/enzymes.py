"""EC (Enzyme Commission) numbers, which classify enzymes by their reactions on four levels."""

# Matches the full number 2.7.1.1, the partial 2.7.-.- and UniProt's preliminary 2.7.1.n2.
EC_PATTERN = r"\b[1-7]\.(?:[0-9]+|-)\.(?:[0-9]+|-)\.(?:n?[0-9]+\b|-)"
