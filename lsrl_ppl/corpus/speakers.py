"""Who speaks: CHAT's codes and roles, and the names by which a user chooses among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

PARENTS = "parents"
GROUPS = (PARENTS, "adults", "children", "others", "all")

_PARENTS = frozenset({"mother", "father", "parent"})
_CHILDREN = frozenset(["target_child", "child", "sibling", "brother", "sister", "playmate", "boy", "girl"])
_THINGS = frozenset(["toy", "media", "environment", "non_human", "text", "lena"])
_ADULTS = [
    "adult",
    "target_adult",
    "grandmother",
    "grandfather",
    "grandparent",
    "aunt",
    "uncle",
    "relative",
    "caretaker",
    "caregiver",
    "nanny",
    "babysitter",
    "teacher",
    "nurse",
    "doctor",
    "therapist",
    "clinician",
    "investigator",
    "experimenter",
    "observer",
    "interviewer",
    "visitor",
    "participant",
    "unidentified",
]
_ROLES = frozenset({*_PARENTS, *_CHILDREN, *_THINGS, *_ADULTS})
# What stands for a role where a file gives none. The first is CHAT's code. GRA may be either grandparent.
_USUAL = {
    "mother": "mot mom mum mommy mummy mama",
    "father": "fat dad daddy papa",
    "target_child": "chi",
    "grandmother": "grm gma grandma granny",
    "grandfather": "grf gpa grandpa",
    "grandparent": "gra",
    "brother": "bro",
    "sister": "sis",
    "sibling": "sib",
    "investigator": "inv exp",
    "adult": "adu",
    "participant": "par",
    "toy": "toy",
    "environment": "env",
}
# Dialogue names its speakers in its own language. Words that are also first names are left out.
_TRANSLATED = {
    "mother": "mère maman madre mamá mamma mãe mamãe mutter moeder мама мать "
    "妈妈 媽媽 母亲 母 ママ 엄마 माँ मां אמא",
    "father": "père padre papá papà pai papai vater vader папа отец 爸爸 父亲 父 パパ 아빠 पापा אבא",
    "child": "enfant niño niña bambino bambina criança kind çocuk ребёнок ребенок "
    "孩子 子 子供 아이 बच्चा ילד ילדה",
}
_ROLE_OF = {name: role for role, names in (*_USUAL.items(), *_TRANSLATED.items()) for name in names.split()}
_CODE_COMMENTS = ("speaker_code", "participant_code", "speaker", "participant", "who", "speaker_id")
_ROLE_COMMENTS = ("speaker_role", "participant_role", "role")
_COMMENT = re.compile(r"\s*#([^=:]*)[=:](.*)")
_COMMENTS = re.compile(r"^[ \t]*#.*(?:\n\s*#.*)*", re.MULTILINE)
_MOST_ROLES, _MOST_CODES = 30, 6


class Speaker(NamedTuple):
    """`code` and `role` are in lower case, and either may be empty."""

    code: str
    role: str
    is_target: bool = False

    @property
    def is_parent(self) -> bool:
        return self.role in _PARENTS

    @property
    def name(self) -> str:
        """What models call the speaker: the role, or the code where the file gives no role."""
        return "target_child" if self.is_target else self.role or self.code

    @property
    def is_known(self) -> bool:
        return self.role in _ROLES


@lru_cache(maxsize=2**12)
def folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip(" \t*:").casefold())


@lru_cache(maxsize=2**12)
def speaker_of(code: str = "", role: str = "") -> Speaker:
    """From what a file says. Files put codes under roles and roles under codes, so each may be the other."""
    code, role = folded(code), folded(role)
    if role in _ROLE_OF:
        code, role = code or role, _ROLE_OF[role]
    elif not role:
        stem = code.rstrip("_0123456789")
        role = _ROLE_OF.get(stem, stem if stem in _ROLES else "")
    is_chi = code == "chi" and (role in ("child", "participant") or role not in _ROLES)
    return Speaker("" if code == role else code, role, is_chi or role == "target_child")


def speaker_in(comments: Mapping[str, str]) -> Speaker | None:
    """The speaker that a CoNLL-U sentence's comments name, if any."""
    code, role = (
        next(filter(None, map(comments.get, keys)), "") for keys in (_CODE_COMMENTS, _ROLE_COMMENTS)
    )
    return speaker_of(code, role) if code or role else None


def comments_of(lines: Iterable[str]) -> dict[str, str]:
    """The value of each CoNLL-U comment, by its key in lower case."""
    return {folded(found[1]): found[2].strip() for found in map(_COMMENT.match, lines) if found}


def speakers_in(conllu: str) -> dict[Speaker | None, Speaker]:
    """Each speaker that `speaker_in` finds in this text, as `with_target` gives it."""
    named = (speaker_in(comments_of(run.split("\n"))) for run in _COMMENTS.findall(conllu))
    return dict(with_target(set(filter(None, named))).items())


def with_target(speakers: Collection[Speaker]) -> dict[Speaker, Speaker]:
    """Each of a file's speakers. Where none is marked as the target child, an only `Child` is that."""
    children = {speaker for speaker in speakers if speaker.is_target or speaker.role == "child"}
    return {one: one._replace(is_target=True) if {one} == children else one for one in speakers}


@lru_cache(maxsize=2**12)
def names_of(speaker: Speaker) -> frozenset[str]:
    """All the names that choose this speaker."""
    role = "target_child" if speaker.is_target else speaker.role
    groups = {
        PARENTS: speaker.is_parent,
        "adults": role not in _CHILDREN and role not in _THINGS,
        "children": role in _CHILDREN,
        "others": not speaker.is_target,
        "all": True,
    }
    code = speaker.code or _USUAL.get(role, "").partition(" ")[0]
    own = (code, role, speaker.role, speaker.role and f"{speaker.role}s")
    return frozenset(filter(None, own)).union(filter(groups.__getitem__, groups))


def of_unknown_age(speakers: Collection[Speaker]) -> list[Speaker]:
    """The speakers with no role, if no child is marked: the child is then likely to be one of them."""
    if any(speaker.is_target or speaker.role in _CHILDREN for speaker in speakers):
        return []
    return [speaker for speaker in speakers if not speaker.role]


def by_role(turns: Iterable[tuple[Speaker, int]]) -> dict[str, int]:
    """Utterances by role, the most first, under headings such as `Grandmother (ABU, GRA)`."""
    counts: Counter[str] = Counter()
    codes: dict[str, set[str]] = defaultdict(set)
    for speaker, count in turns:
        role = speaker.role.title() or speaker.code.upper()
        counts[role] += count
        codes[role].update([speaker.code.upper()] if speaker.role and speaker.code else [])
    return {
        role + f" ({_some(sorted(codes[role]), _MOST_CODES, ', ')})" * bool(codes[role]): count
        for role, count in counts.most_common()
    }


def listed(turns: Iterable[tuple[Speaker, int]]) -> str:
    return _some([f"{role}: {count:,}" for role, count in by_role(turns).items()], _MOST_ROLES, "; ")


def _some(items: list[str], most: int, separator: str) -> str:
    return separator.join(items[:most] + [f"and {len(items) - most:,} more"] * (len(items) > most))
