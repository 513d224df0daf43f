"""Parsed speech of our own: CHAT with dependency tiers, and a treebank in a made-up language."""

import random

from corpus_samples import write


def chat(*utterances, language="eng", age="2;03.15"):
    """Each utterance is a main tier, which may name its speaker, `%mor`, and `%gra` less its numbers."""
    lines = [
        *("@UTF8", "@Begin", f"@Languages:\t{language}"),
        "@Participants:\tCHI Nina Target_Child , MOT Mother",
        f"@ID:\t{language}|Home|CHI|{age}||||Target_Child|||",
    ]
    for main, mor, gra in utterances:
        links = " ".join(f"{number}|{link}" for number, link in enumerate(gra.split(), 1))
        lines += [main if main[0] == "*" else f"*MOT:\t{main}", f"%mor:\t{mor}", f"%gra:\t{links}"]
    return "\n".join([*lines, "@End", ""])


NAMES = ("dana", "miko", "suri", "talo", "reni", "pavo")
THINGS = ("lomu", "kesh", "biru", "fanu", "gela", "hoti", "juna", "wesi")
TRANSITIVE = ("bakala", "domila", "fetula", "gurola", "hisala", "kopela")
INTRANSITIVE = ("lunela", "mirula", "nosala")


def clause(rng, order, marker, marked_share):
    """Each word's form, tag, relation and the index of its head."""

    def noun():
        return (rng.choice(NAMES), "PROPN") if rng.random() < 0.6 else (rng.choice(THINGS), "NOUN")

    is_transitive = rng.random() < 0.7
    phrases = {"S": [(*noun(), "nsubj")], "O": []}
    phrases["V"] = [(rng.choice(TRANSITIVE if is_transitive else INTRANSITIVE), "VERB", "root")]
    if is_transitive:
        case = [(marker.strip("-"), "ADP", "case")] * (rng.random() < marked_share)
        own = [(*noun(), "obj")]
        phrases["O"] = own + case if marker.startswith("-") else case + own
    elif rng.random() < 0.3:
        phrases["S"] += [("ve", "CCONJ", "cc"), (*noun(), "conj")]
    words = [("nu", "INTJ", "discourse")] * (rng.random() < 0.3)
    words += [word for part in rng.choice(order.split()) for word in phrases[part]]
    words += [("zel", "ADV", "advmod")] * (len(words) < 3) + [(".", "PUNCT", "punct")]
    relations = [relation for *_, relation in words]
    above = {"case": "obj", "cc": "conj", "conj": "nsubj"}
    return [
        (*word, -1 if word[2] == "root" else relations.index(above.get(word[2], "root"))) for word in words
    ]


def treebank(folder, order="SOV", marker="-ko", marked_share=1.0, files=6, size=150):
    """`order` may list several to draw from. A marker that starts with a hyphen follows its noun."""
    rng = random.Random(0)
    for number in range(1, files + 1):
        sentences = (
            "".join(
                f"{at}\t{form}\t{form}\t{tag}\t{tag}\t_\t{head + 1}\t{relation}\t_\t_\n"
                for at, (form, tag, relation, head) in enumerate(clause(rng, order, marker, marked_share), 1)
            )
            for _ in range(size)
        )
        write(folder, f"day{number}.conllu", "\n".join(sentences) + "\n")
    return folder
