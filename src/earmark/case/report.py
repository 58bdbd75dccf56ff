"""A case's report: what needs attention first, then what was not looked at, then the rest."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from earmark.case.findings import Case, Examined
from earmark.case.overview import file_section, needs_attention, overview_row, was_examined
from earmark.findings import Finding
from earmark.questions import case_questions
from earmark.questions.question import Question
from earmark.report.parts import Caveats, Facts, Overview, Paragraph, Part, Section, Table, reason
from earmark.report.record import record_section

# A case this small is described in full; in a larger one only the files that need attention are.
_ALL_IN_FULL = 25
# About 15 kB each: more would make the report slow to open and of no use on paper.
_MOST_IN_FULL = 200
_HOW_TO_READ = (
    "A finding that has a likelihood ratio (LR) compares two explanations. The ratio says how many "
    "times more probable the measurements are under one than under the other. It is not the "
    "probability that an explanation is true, which also depends on the rest of the evidence.",
    "A log10 LR of 0 favours neither explanation; +1 is ten times and +2 a hundred times in favour "
    "of the first; negative values favour the second. No ratio is allowed to exceed what the "
    "validation at the end of this report can support.",
    "“Inconclusive” means that no opinion is offered. It is not evidence either way. Shaded notes "
    "limit the finding they follow and should be read with it.",
)


def title(case: Case) -> str:
    return case.details.name or "Findings"


def case_sections(case: Case) -> Iterator[Section]:
    """Yield the report's sections, drawn from the findings alone."""
    examined = list(filter(was_examined, case.examined))
    notable = [each for each in examined if needs_attention(each)]
    others = [each for each in examined if not needs_attention(each)]
    in_full = (notable + others if len(examined) <= _ALL_IN_FULL else notable)[:_MOST_IN_FULL]

    def rows(files: list[Examined], first: int) -> list[Part]:
        numbered = enumerate(files, first)
        return [
            Overview([overview_row(one, f"file-{n}" * (n < len(in_full))) for n, one in numbered])
        ]

    yield summary_section(case)
    if notable:
        yield Section("Needs attention", parts=rows(notable, 0))
    if unexamined := _unexamined(case):
        yield Section("Not examined", parts=[Table(("File", "Why"), unexamined)])
    yield not_sought_section(
        case.validation, {name for name, a in case.answers() if isinstance(a, Finding)}
    )
    if others:
        heading = "The other files" if notable else "The files"
        warning = "Nothing below is an all-clear: each answer covers only what was sought."
        yield Section(heading, warning, rows(others, len(notable)))
    yield Section("How to read this report", parts=[Paragraph(text) for text in _HOW_TO_READ])
    yield from (
        file_section(each, f"file-{number}", for_paper=True) for number, each in enumerate(in_full)
    )
    if len(in_full) < len(examined):
        rest = _count(len(examined) - len(in_full), "other file")
        yield Section("Other details", f"The full findings on {rest} are in findings.jsonl.")
    measured = [
        section.titled(case_questions()[name].title)
        for name, section in case.validation.items()
        if section
    ]
    yield Section("Validation", "How often these methods were wrong in tests.", measured)
    findings = [answer for _, answer in case.answers() if isinstance(answer, Finding)]
    yield record_section(findings, case.inputs)


def summary_section(case: Case) -> Section:
    """Say who examined what, and count the verdicts."""
    examined = list(filter(was_examined, case.examined))
    notable, unexamined = sum(map(needs_attention, examined)), len(_unexamined(case))
    sentence = (
        f"Of {_count(len(examined), 'item')} examined, {notable or 'none'} "
        f"{'needs' if notable < 2 else 'need'} attention."
    )
    if unexamined:
        sentence += (
            f" {_count(unexamined, 'file')} {'was' if unexamined == 1 else 'were'} not examined."
        )
    verdicts: dict[str, Counter[str]] = {name: Counter() for name in case.validation}
    for name, answer in case.answers():
        if verdict := getattr(answer, "verdict", ""):
            verdicts[name][verdict.replace("-", " ")] += 1
    heading = [("Examiner", case.details.examiner), ("Date", case.details.date)]
    counts = [
        (case_questions()[name].title, ", ".join(f"{n:,} {word}" for word, n in each.most_common()))
        for name, each in verdicts.items()
    ]
    facts = Facts([pair for pair in (*heading, *counts) if pair[1]])
    return Section("Summary", f"{case.note} {sentence}".strip(), [facts, Caveats(case.caveats)])


def _unexamined(case: Case) -> list[tuple[str, str]]:
    unanswered = (each for each in case.examined if not was_examined(each))
    refusals = [answer for each in unanswered for _, answer in each.each()]
    reasons = [
        (each.input.path, reason(each))
        for each in (*refusals, *case.refused)
        if not isinstance(each, Finding)
    ]
    return [*reasons, *case.unused]


def not_sought_section(asked: Collection[str], answered: Collection[str] | None = None) -> Section:
    """Say what each question does not look for, or why it was not put."""

    def scope(kind: type[Question[Any]]) -> str:
        if kind.name not in asked:
            return f"Not asked: the case needs {kind.needs}."
        is_unused = answered is not None and kind.name not in answered
        return "Not asked: no file could answer it." if is_unused else kind.not_sought

    facts = [(kind.title, scope(kind)) for kind in case_questions().values() if kind.not_sought]
    return Section("Not sought", "No answer says anything about the following.", [Facts(facts)])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
