"""Role induction (Titov and Klementiev)."""
