"""The roles that a learner chooses among, and which of a corpus's labels each stands for."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from lsrl_ppl.corpus.sentence import Sentence
from lsrl_ppl.errors import LsrlError, unknown_name

CHAPTER_LABELS = (
    *("A0", "A1", "A2", "A3", "A4"),
    *("AM-ADV", "AM-CAU", "AM-DIR", "AM-DIS", "AM-EXT", "AM-LOC", "AM-MNR"),
    *("AM-MOD", "AM-NEG", "AM-PNC", "AM-PRD", "AM-PRP", "AM-RCL", "AM-TMP"),
)
AGENTS = ("A0", "agent", "actor", "subject")
PATIENTS = ("A1", "patient", "undergoer", "theme", "object")
MAX_ROLES = 64

# From a corpus's label to its role, or to None to leave its arguments out. A dict's keys may be globs.
RoleMap = Mapping[str, str | None] | Callable[[str], str | None]

_CORE = re.compile(r"(?:ARG(?:RG|-A|A|-)?|A)(\d)(?:-.*)?")
_MODIFIER = re.compile(r"(?:ARGM|ARG|AM)-([A-Z]{3})(?:-.*)?")
_RESPELLED = {"PPR": "PRP", "REC": "RCL"}
_OWN = re.compile(r"[^\W\d][\w.:-]{0,39}")
_MISTYPED = re.compile(r"A\d.*|A[OLIM]|AM[-_].*|ARG(?![A-Z]{3}).*")


@lru_cache(maxsize=1024)
def label_name(typed: str) -> str | None:
    """A PropBank label as the chapter spells it, and any other in lower case. None if it is mistyped."""
    label = typed.upper()
    if core := _CORE.fullmatch(label):
        return f"A{core[1]}"
    if modifier := _MODIFIER.fullmatch(label):
        return f"AM-{_RESPELLED.get(modifier[1], modifier[1])}"
    if label in ("ARGP-OBJ", "ARGP-GOV"):
        return label
    return typed.lower() if _OWN.fullmatch(typed) and not _MISTYPED.fullmatch(label) else None


def is_propbank(label: str) -> bool:
    return label != label.lower()


def is_role_name(name: object) -> bool:
    return isinstance(name, str) and bool(_OWN.fullmatch(name)) and name != "none"


def is_core(label: str) -> bool:
    """Whether it marks a participant. Modifiers and clauses do not, nor does a preposition's governor."""
    return not label.startswith(("AM-", "ARGP-GOV")) and label not in ("clause", "negation", "adverb")


@dataclass(frozen=True)
class Roles:
    """The columns of the role weights, and for each of the corpus's `labels` its role, or None if left out.

    A `sample` inventory comes from generated sentences, so it passes over names that only a real one has.
    """

    names: tuple[str, ...]
    labels: tuple[tuple[str, str | None], ...]
    sample: bool = False

    @classmethod
    def of(
        cls,
        training: Iterable[Sentence],
        test: Iterable[Sentence] = (),
        mapping: RoleMap | None = None,
        babysrl: bool = False,
        sample: bool = False,
    ) -> Roles:
        """The training labels' roles, commonest first, after the chapter's 19 if most labels are those.

        In `babysrl` a verb's other PropBank labels are slips, and are left out unless `mapping` names them.
        """
        counts = label_counts(training)
        chapter = 2 * sum(counts[label] for label in CHAPTER_LABELS) > counts.total()
        taught = dict.fromkeys([*CHAPTER_LABELS * chapter, *(label for label, _ in counts.most_common())])
        labels = [*(taught | dict.fromkeys(label_counts(test)))]
        mapped = _mapped(labels, mapping or {}, sample)
        roles = _unmapped(labels, babysrl) | mapped
        names = tuple(dict.fromkeys(role for label in taught if (role := roles[label])))
        if not names:
            raise LsrlError("no role is left to learn: every label of the training sentences is left out")
        if len(names) > MAX_ROLES:
            raise LsrlError(
                f"the training sentences have {len(names)} roles ({', '.join(names[:8])}, ...), "
                f"and a learner takes 1 to {MAX_ROLES}; a model's `roles` can merge them"
            )
        _refuse_typos(counts, mapped)
        return cls(names, tuple(roles.items()), sample)

    def meeting(self, sentences: Iterable[Sentence], mapping: RoleMap, babysrl: bool) -> Roles:
        """The same roles, with the labels that are new in these test sentences, as `of` would take them."""
        new = [label for label in label_counts(sentences) if label not in self._role_of]
        roles = _unmapped(new, babysrl) | _mapped(new, mapping, sample=True)
        return replace(self, labels=(*self.labels, *roles.items()))

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, number: int) -> str:
        return self.names[number]

    @cached_property
    def agent(self) -> str | None:
        return agent if (agent := self._first_of(AGENTS)) != self._merged else None

    @cached_property
    def patient(self) -> str | None:
        return patient if (patient := self._first_of(PATIENTS)) != self._merged else None

    @property
    def agent_and_patient(self) -> list[int]:
        """Their two numbers, or none if the roles' names do not say which they are."""
        return [self.number(self.agent), self.number(self.patient)] if self.agent and self.patient else []

    @cached_property
    def core(self) -> frozenset[str]:
        return frozenset(role for label, role in self.labels if role and is_core(label))

    def number(self, name: str) -> int:
        """A role's column. It answers to its name, to a label that it stands for, and to any name for an
        agent or a patient, so that one model file serves all corpora."""
        label = label_name(name) or name
        usual = self.agent if label in AGENTS else self.patient if label in PATIENTS else None
        special, own = label in (*AGENTS, *PATIENTS), self._role_of.get(label)
        for role in (name, None if special and own == self._merged else own, usual):
            if role is not None and role in self.names:
                return self.names.index(role)
        if self.sample and not is_propbank(label):
            return 0
        if special:
            raise LsrlError(
                f"there is no role '{name}': this condition or model needs an agent and a patient, "
                f"and the roles are {', '.join(self.names)}; a model's `roles` can map a label to each"
            )
        raise unknown_name("role", name, self.names)

    def or_none(self) -> Roles:
        """With a last column for having no role."""
        return replace(self, names=(*self.names, "none"))

    def relabel(self, sentence: Sentence) -> Sentence:
        """With each label replaced by its role."""
        if all(self._role_of[role] == role for p in sentence.propositions for role in p.roles):
            return sentence
        propositions = (
            replace(
                p,
                arguments=tuple(
                    replace(a, role=role) for a in p.arguments if (role := self._role_of[a.role])
                ),
                missing=tuple(replace(a, role=role) for a in p.missing if (role := self._role_of[a.role])),
            )
            for p in sentence.propositions
        )
        return replace(sentence, propositions=tuple(propositions))

    @cached_property
    def _role_of(self) -> dict[str, str | None]:
        return dict(self.labels)

    @cached_property
    def _merged(self) -> str | None:
        """The role that stands for both agent and patient, and so is neither."""
        return role if (role := self._first_of(AGENTS)) == self._first_of(PATIENTS) else None

    def _first_of(self, usual: tuple[str, ...]) -> str | None:
        found = (role for name in usual for role in (self._role_of.get(name), name))
        return next((role for role in found if role in self.names), None)


CHAPTER_ROLES = Roles(CHAPTER_LABELS, tuple(zip(CHAPTER_LABELS, CHAPTER_LABELS, strict=True)))


def label_counts(sentences: Iterable[Sentence]) -> Counter[str]:
    return Counter(role for sentence in sentences for p in sentence.propositions for role in p.roles)


def _refuse_typos(counts: Counter[str], mapped: Mapping[str, object]) -> None:
    """PropBank's labels are passed over, since its real ones differ by a letter."""
    for label, count in counts.items():
        if count <= 2 and label not in mapped and not is_propbank(label):
            commoner = [other for other in counts if counts[other] >= 5 * count]
            for meant in get_close_matches(label, commoner, n=1, cutoff=0.75):
                raise LsrlError(
                    f"the label '{label}' occurs {'once' if count == 1 else 'twice'} in training, and looks "
                    f"like a slip for '{meant}' ({counts[meant]:,} times); correct it, or to keep it give "
                    f"the model roles = {{'{label}': '{label}'}}"
                )


def _unmapped(labels: list[str], babysrl: bool) -> dict[str, str | None]:
    return {
        label: None
        if babysrl and is_propbank(label) and not label.startswith(("ARGP-", *CHAPTER_LABELS))
        else label
        for label in labels
    }


def _mapped(labels: list[str], mapping: RoleMap, sample: bool) -> dict[str, str | None]:
    """The labels that `mapping` speaks of. Of several keys that match a label, the first decides."""
    roles: dict[str, str | None] = {}
    if callable(mapping):
        roles = {label: mapping(label) for label in labels}
    else:
        for key, role in mapping.items():
            glob = (label_name(key) or key).lower()
            matched = [label for label in labels if label not in roles and fnmatchcase(label.lower(), glob)]
            if not matched and not sample:
                free = [label for label in labels if label not in roles]
                raise LsrlError(f"`roles` maps an {unknown_name('label', key, free)}")
            roles |= dict.fromkeys(matched, role)
    for label, role in roles.items():
        if role is not None and not is_role_name(role):
            raise LsrlError(f"`roles` maps {label} to {role!r}; give one word, or None to leave it out")
    return roles
