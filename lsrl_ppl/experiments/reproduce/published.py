"""The rows of the chapter's tables, with its published figures, and the rows that we add."""

from dataclasses import dataclass, replace

from lsrl_ppl.experiments.settings import Settings
from lsrl_ppl.models.files import ModelFile

# A published mean and standard deviation.
Figure = tuple[float, float | None] | None


@dataclass(frozen=True)
class Row:
    """`published` holds Connor, Fisher and Roth's figures for Adam, in the order of METRICS."""

    label: str
    settings: Settings
    published: tuple[Figure, ...] = (None,) * 5
    model: ModelFile = ModelFile()
    baselines: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: tuple[Row, ...]


def _three(predicate: Figure, argument: Figure, role: Figure) -> tuple[Figure, ...]:
    return predicate, argument, None, None, role


def _chapter(condition: str, runs: int = 20, **settings: str) -> Settings:
    return Settings.of({"condition": condition, "runs": runs, **settings})


def _marginal(condition: str) -> Settings:
    return Settings(condition, "marginal", runs=20)


_FULL = Row(
    "Full labels", _chapter("full"), ((0.94, 0.02), (0.89, 0.02), (0.85, 0.02), (0.75, 0.02), (0.64, 0.02))
)
_SET = Row(
    "Set of labels", _chapter("set"), ((0.40, 0.23), (0.62, 0.14), (0.47, 0.28), (0.38, 0.17), (0.34, 0.14))
)
_SUPERSET = Row(
    "Superset", _chapter("superset"), ((0.35, 0.20), (0.57, 0.11), (0.46, 0.27), (0.33, 0.13), (0.29, 0.11))
)
_RANDOM = Row("Random", _chapter("random"), _three((0.31, None), (0.46, None), None))
_SOFT = _marginal("superset-hmm-soft")

TABLES = (
    Table(
        "table4",
        "Table 4: latent structure under full feedback",
        (
            Row("Gold arguments", _chapter("gold"), _three((0.9740, None), (0.9238, None), (0.6920, None))),
            Row(
                "Purely latent",
                _chapter("full", learner="purely-latent"),
                _three((0.5844, None), (0.6992, None), (0.5588, None)),
            ),
            Row(
                "Latent classifier", _chapter("full"), _three((0.9263, None), (0.8619, None), (0.6623, None))
            ),
            Row("Random arguments", _chapter("random"), _three((0.3126, None), (0.4580, None), None)),
        ),
    ),
    Table(
        "table5",
        "Table 5: role features",
        tuple(
            Row(label, _chapter("full", 10, features=features), _three(*published))
            for label, features, *published in (
                ("Words", "words", (0.64, 0.02), (0.81, 0.00), (0.63, 0.01)),
                ("Also noun pattern", "words,noun-pattern", (0.73, 0.05), (0.81, 0.00), (0.62, 0.01)),
                (
                    "Also verb position",
                    "words,noun-pattern,verb-position",
                    (0.93, 0.04),
                    (0.83, 0.03),
                    (0.65, 0.01),
                ),
                (
                    "Also surrounding words and conjunctions",
                    "chapter",
                    (0.93, 0.03),
                    (0.86, 0.04),
                    (0.66, 0.01),
                ),
            )
        ),
    ),
    Table("table6", "Table 6: ambiguous feedback", (_FULL, _SET, _SUPERSET, _RANDOM)),
    Table(
        "table7",
        "Table 7: ambiguous feedback with knowledge of arguments",
        (
            _FULL,
            _SET,
            _SUPERSET,
            Row(
                "Superset + HMM arguments",
                _chapter("superset-hmm"),
                ((0.87, 0.10), (0.88, 0.01), (0.68, 0.25), (0.54, 0.16), (0.48, 0.15)),
            ),
            Row(
                "Superset + true arguments",
                _chapter("superset-true-args"),
                ((0.86, 0.09), (0.92, 0.01), (0.69, 0.21), (0.61, 0.13), (0.52, 0.13)),
            ),
            Row(
                "Superset + true arguments and predicate",
                _chapter("superset-true-args-pred"),
                ((0.97, 0.00), (0.93, 0.00), (0.68, 0.19), (0.61, 0.12), (0.52, 0.11)),
            ),
            _RANDOM,
        ),
    ),
    Table(
        "marginal",
        "The marginal learner",
        (
            *(Row(name, _marginal(name)) for name in ("gold", "full", "set", "superset", "superset-hmm")),
            Row("superset-hmm-soft", _SOFT, baselines=True),
        ),
    ),
    Table(
        "ablation",
        "The marginal learner under superset-hmm-soft, less one ingredient",
        (
            Row("Everything", _SOFT, baselines=True),
            Row(
                "Argmax in place of sums (Algorithm 2)",
                replace(_SOFT, learner="latent-classifier", features=_SOFT.resolved().algorithm.features),
            ),
            Row("No stages", replace(_SOFT, staged=False)),
            Row("No averaging", replace(_SOFT, averaged=False)),
            Row("The chapter's features only", replace(_SOFT, features="chapter")),
            Row("Best structure, then best roles", replace(_SOFT, decoding="best")),
            Row("HMM nouns as a hard constraint", _marginal("superset-hmm")),
            *(
                Row(label, replace(_SOFT, condition=condition), model=ModelFile.shipped("ablations"))
                for label, condition in (
                    ("Best states in place of noun probabilities", "best-states"),
                    ("No credit for explained roles", "unexplained"),
                    ("No seed nouns", "no-seed-nouns"),
                )
            ),
        ),
    ),
)

BASELINES = {
    "most_frequent_role": "The most frequent role",
    "noun_order": "First of several nouns is A0, others A1",
    "verb_order": "Before the verb is A0, after it A1",
}
