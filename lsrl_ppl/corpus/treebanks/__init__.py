"""Dependency treebanks, with their roles and word alignments."""
