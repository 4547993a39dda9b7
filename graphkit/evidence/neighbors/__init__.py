"""Vector spaces of proteins, and nearest-neighbour search in them."""
