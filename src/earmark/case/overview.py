"""One file's answers: as a row of the overview, and in full."""

from dataclasses import replace

import msgspec

from earmark.case.findings import Examined
from earmark.caveats import changes_meaning, is_alarming
from earmark.findings import Caveat, Finding, Refusal
from earmark.questions import case_questions
from earmark.report.parts import Answer, Row, Section, reason, refusal_section


def needs_attention(examined: Examined) -> bool:
    """Return whether any answer about a file is one that a reader must not miss."""
    return was_examined(examined) and any(
        isinstance(answer, Refusal)
        or case_questions()[name].is_notable(answer)
        or any(is_alarming(caveat.code) for caveat in answer.caveats)
        for name, answer in examined.each()
    )


def was_examined(examined: Examined) -> bool:
    """Return whether any question could be put to a file."""
    return any(isinstance(answer, Finding) for _, answer in examined.each())


def overview_row(examined: Examined, anchor: str = "") -> Row:
    """Give each answer in a sentence, beside the caveats that change its meaning."""
    answers, stated = [], set[Caveat]()
    for name, answer in examined.each():
        question = case_questions()[name]
        if isinstance(answer, Refusal):
            label = question.label if was_examined(examined) else "File"
            answers.append(Answer(label, "refused", reason(answer)))
            continue
        verdict = getattr(answer, "verdict", "")
        matters = is_alarming if verdict == "inconclusive" else changes_meaning
        weighty = [each for each in answer.caveats if matters(each.code) and each not in stated]
        stated.update(weighty)
        texts = [caveat.text for caveat in weighty]
        if verdict or texts or len(examined.answers) == 1:
            answers.append(Answer(question.label, verdict, question.summary(answer), texts))
    return Row(examined.subject, answers, anchor)


def file_section(examined: Examined, anchor: str = "", *, for_paper: bool = False) -> Section:
    """Describe every answer about a file. A caveat that several share is stated once.

    `for_paper` leaves out the details of the questions on which no opinion is given.
    """
    parts: list[Section] = []
    stated: set[Caveat] = set()
    for name, answer in examined.each():
        question = case_questions()[name]
        if isinstance(answer, Refusal):
            section = refusal_section(answer)
        else:
            fresh = tuple(caveat for caveat in answer.caveats if caveat not in stated)
            section = question.section(msgspec.structs.replace(answer, caveats=fresh))
            stated.update(fresh)
            if for_paper and section.verdict == "inconclusive":
                section = replace(section, details=())
        parts.append(section.titled(question.title))
    # What a file is matters less than the verdicts about it.
    parts.sort(key=lambda section: not section.verdict)
    return Section(examined.subject, parts=parts, anchor=anchor)
