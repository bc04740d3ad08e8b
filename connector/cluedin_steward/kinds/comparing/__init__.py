"""How two values are compared for scoring, and the keys by which alike values find each other."""
