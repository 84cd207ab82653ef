"""Scores against references, on the field's metric packages, and the pages that show them."""
