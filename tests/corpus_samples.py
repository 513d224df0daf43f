"""One small conversation of our own in every format, and helpers to write and read files."""

from random import Random

from lsrl_ppl.corpus.read import read_corpus

SPEECH = ["you do n't want the café 's soup .", "where is mommy 's red ball ?", "we 're going to wash it !"]

HEAD = """@UTF8
@Begin
@Participants:\tCHI Nina Target_Child , PAD Father , MOT Mother , INV Kim Investigator
@ID:\teng|Home|CHI|2;03.15|female|||Target_Child|||
"""

CHAT = f"""{HEAD}*MOT:\tyou don't want the café's soup .
%mor:\tpro|you mod|do~neg|not
\tv|want
*CHI:\tI want a ball .
*PAD:\twhere is Mommy's
\tred ball ? \x15100_200\x15
*MOT:\twe're gonna wash it !
@End
"""

PEOPLE = """<?xml version="1.0" encoding="UTF-8"?>
<CHAT xmlns="http://www.talkbank.org/ns/talkbank" Corpus="Home">
<Participants><participant id="CHI" name="Nina" role="Target_Child" age="P2Y3M15D"/>
<participant id="PAD" role="Father"/><participant id="MOT" role="Mother"/></Participants>
"""


def turn(who, speech, parse="", *propositions, end="p"):
    """A `<u>`. Each proposition is a lemma followed by its labels, with spaces between."""
    words = "".join(word if word[0] == "<" else f"<w>{word}</w>" for word in speech.split("|") if word)
    labelled = ""
    for lemma, *labels in map(str.split, propositions):
        labels = "".join(f"<label>{label}</label>" for label in labels)
        labelled += f'<proposition lemma="{lemma}">{labels}</proposition>'
    annotation = f"<parse>{parse}</parse><props>{labelled}</props>" if parse else ""
    return f'<u who="{who}">{words}<t type="{end}"/>{annotation}</u>\n'


def xml(*turns):
    return PEOPLE + "".join(turns) + "</CHAT>\n"


WASH = "(S1 (S (NP (PRP we)) (VP (AUX 're) (VBG going) (TO to) (VP (VB wash) (NP (PRP it)))) (. !)))"
XML = xml(
    turn("MOT", "you|don't|want|the|café's|soup"),
    turn("CHI", "I|want|a|ball"),
    turn("PAD", "where|is|Mommy's|red|ball", end="q"),
    turn("MOT", "we're|gonna|wash|it", WASH, "wash 0:1-ARG0 4:0-rel 5:1-ARG1", end="e"),
)

SRL_ROWS = """%parse:\t(S1 (S (NP (PRP we)) (VP (AUX 're) (VBG going) (TO to)
%parse:\t(VP (VB wash) (NP (PRP it)))) (. !)))
%srl:\twe - (A0*)
%srl:\t're - *
%srl:\tgoing - *
%srl:\tto - *
%srl:\twash wash (V*)
%srl:\tit - (A1*)
%srl:\t! - *
"""
SRL_CHAT = CHAT.replace("@End", SRL_ROWS + "@End")

CSV = """id,transcript_id,gloss,type,speaker_role,target_child_name,target_child_age,corpus_name
1,7,you don't want the café's soup,declarative,Mother,Nina,836.8125,Home
2,7,I want a ball,declarative,Target_Child,Nina,836.8125,Home
3,7,where is Mommy's red ball,question,Father,Nina,836.8125,Home
4,7,we're gonna wash it,imperative_emphatic,Mother,Nina,836.8125,Home
"""


def conllu(tagged, **comments):
    lines = [f"# {key} = {value}" for key, value in comments.items()]
    for number, (form, tag) in enumerate((pair.split("/") for pair in tagged.split()), 1):
        lines.append(f"{number}\t{form}\t_\t_\t{tag}\t_\t0\tdep\t_\t_")
    return "\n".join(lines) + "\n\n"


NINA = {"child_name": "Nina", "child_age": 27.4928, "corpus_name": "Home"}
CONLLU = (
    conllu("You/PRP do/VBP n't/RB want/VB the/DT café/NN 's/POS soup/NN ./.", speaker_role="Mother", **NINA)
    + conllu("I/PRP want/VBP a/DT ball/NN ./.", speaker_role="Target_Child", **NINA)
    + conllu("Where/WRB is/VBZ Mommy/NNP 's/POS red/JJ ball/NN ?/?", speaker_role="Father", **NINA)
    + conllu("We/PRP 're/VBP gon/VBG na/TO wash/VB it/PRP !/!", speaker_role="Mother", **NINA)
)

TEXT = "You don't want the café's soup\nWhere is Mommy's red ball? We're gonna wash it!\n"

BRACKETED = """# child: Nina
# age: 27.4928
you don't want the café's soup
Where is Mommy's red ball?
[A0 we/PRP] 're going to [V wash/VB] [A1 it/PRP] !
"""

SAMPLES = {
    "a.cha": CHAT,
    "a.srl.cha": SRL_CHAT,
    "a.xml": XML,
    "a.csv": CSV,
    "a.conllu": CONLLU,
    "a.txt": TEXT,
    "a.srl": BRACKETED,
}


def treebank(seed, sentences=40, prefix="", **comments):
    """CoNLL-U of "the NOUN VERBs a NOUN to my NOUN". A `prefix` on each word makes another language."""
    random, blocks = Random(seed), []
    for _ in range(sentences):
        nouns = [f"{stem}{random.choice('aeiou')}{random.choice('bdgkmn')}" for stem in ("b", "d", "m")]
        rows = [
            ("the", "DET", 2, "det"),
            (nouns[0], "NOUN", 3, "nsubj"),
            (f"kr{random.choice('aeiou')}{random.choice('bdg')}s", "VERB", 0, "root"),
            ("a", "DET", 5, "det"),
            (random.choice([nouns[1], "ball", "cup"]), "NOUN", 3, "obj"),
            ("to", "ADP", 8, "case"),
            ("my", "DET", 8, "det"),
            (nouns[2], "NOUN", 3, "obl"),
        ]
        lines = [f"# {key} = {value}" for key, value in comments.items()]
        for number, (word, tag, head, relation) in enumerate(rows, 1):
            lines.append(f"{number}\t{prefix}{word}\t{word}\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t_")
        blocks.append("\n".join(lines) + "\n\n")
    return "".join(blocks)


def write_treebanks(folder, names, seed=0, **options):
    for number, name in enumerate(names):
        write(folder, f"{name}.conllu", treebank(100 * seed + number, **options))
    return folder


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_one(folder, name, content, **options):
    (transcript,) = read_corpus(write(folder, name, content), **options).transcripts
    return transcript


def speech(transcript):
    return [" ".join(words) for words in transcript.text]


def roles(sentence):
    """Each proposition as a map from role to words, with `V` for the predicate."""
    return [
        {
            role: " ".join(sentence.words[token] for token in tokens)
            for role, tokens in [("V", p.predicate), *((a.role, a.tokens) for a in p.arguments)]
        }
        for p in sentence.propositions
    ]
