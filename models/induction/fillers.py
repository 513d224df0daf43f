"""Descriptions of the word that fills an argument. A role has a distribution over each."""

from lsrl_ppl.models.induction.arguments import Dependent


def lemma(argument: Dependent) -> str:
    return argument.tree.lemmas[argument.head]


def kind(argument: Dependent) -> str:
    """The word's tag, with common nouns and most pronouns as one, and personal pronouns apart."""
    tag, features = argument.tree.tags[argument.head], argument.tree.features[argument.head]
    if tag == "PRON" and "PronType=Prs" in features and "Gender=Neut" not in features:
        return "person"
    return "thing" if tag in ("PRON", "NOUN", "NUM", "DET", "SYM") else tag


FILLERS = {"lemma": lemma, "kind": kind}
