"""Role induction (Titov and Klementiev)."""

PIECES: dict[str, str] = {}
