"""A case as `findings.jsonl` and `report.html`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from earmark import voice
from earmark.case.examination import EVIDENCE_FOLDERS, Case, Examined
from earmark.errors import InputError
from earmark.findings import Caveat, Refusal
from earmark.io.files import PathLike
from earmark.io.outputs import atomic_write, beginning_with, check_output
from earmark.report import camera as camera_report
from earmark.report import microphone as microphone_report
from earmark.report import voice as voice_report
from earmark.report.html import REPORT, write_report
from earmark.report.inspection import inspection_section
from earmark.report.parts import Paragraph, Section, Table, refusal_section
from earmark.report.record import record_section

_FINDINGS = beginning_with("list of findings", b'{"question":"')
_VOICE, _MICROPHONE = "Was the voice pitch-shifted?", "Which microphone made it?"
_HOW_TO_READ = (
    "Each finding compares two explanations. Its likelihood ratio (LR) says how many times more "
    "probable the measurements are under one than under the other. It is not the probability that "
    "an explanation is true, which also depends on the rest of the evidence in the case.",
    "A log10 LR of 0 favours neither explanation; +1 is ten times and +2 a hundred times in favour "
    "of the first; negative values favour the second. No ratio is allowed to exceed what the "
    "validation at the end of this report can support.",
    "“Inconclusive” means that no opinion is offered. It is not evidence either way. Shaded notes "
    "limit the finding they follow and should be read with it.",
)


def check_destination(out: PathLike, folder: PathLike) -> None:
    """Refuse to write among the evidence."""
    target = Path(out).resolve()
    if any(target.is_relative_to(Path(folder, name).resolve()) for name in EVIDENCE_FOLDERS):
        raise InputError(out, "this is inside the evidence, which is never written to")
    check_output(Path(out, "findings.jsonl"), _FINDINGS)
    check_output(Path(out, "report.html"), REPORT)


def write_case(case: Case, out: PathLike) -> None:
    """Write `findings.jsonl` and `report.html` into a folder, each atomically."""
    # The report is the slow part; inside this block, an interruption leaves neither file.
    with atomic_write(Path(out, "findings.jsonl"), _FINDINGS) as file:
        for question, answer in case.answers():
            fields = {"question": question, **msgspec.to_builtins(answer)}
            file.write(msgspec.json.encode(fields) + b"\n")
        write_report(Path(out, "report.html"), case.title, case_sections(case))


def case_sections(case: Case) -> Iterator[Section]:
    """Yield the report: summary, each file, validation, record."""
    yield summary_section(case)
    yield Section("How to read this report", parts=[Paragraph(text) for text in _HOW_TO_READ])
    examined = [each for each in case.recordings if isinstance(each, Examined)]
    yield from (recording_section(each, case) for each in examined)
    yield from (camera_report.camera_section(a) for a in case.cameras if not isinstance(a, Refusal))
    validation = []
    if examined:
        validation.append(voice_report.validation_section(voice.shipped_model(), "Pitch shift"))
    if case.library:
        validation.append(microphone_report.library_section(case.library, "Microphones"))
    if validation:
        yield Section("Validation", "How often these methods were wrong in tests.", validation)
    references = case.library.references.files if case.library else []
    yield record_section([answer for _, answer in case.answers()], [*references, *case.catalogs])


def summary_section(case: Case) -> Section:
    """Return every answer in a sentence."""
    rows: list[tuple[str, str, str, str]] = []
    for each in case.recordings:
        if isinstance(each, Examined) and not isinstance(each.voice, Refusal):
            rows.append(
                (
                    str(each.path),
                    "Voice",
                    each.voice.verdict,
                    voice_report.voice_summary(each.voice),
                )
            )
        if (
            isinstance(each, Examined)
            and each.microphone
            and not isinstance(each.microphone, Refusal)
        ):
            words = microphone_report.comparison_summary(each.microphone)
            rows.append((str(each.path), "Microphone", each.microphone.verdict, words))
    rows += [
        (
            camera_report.camera_section(found).title,
            "Camera",
            found.verdict,
            camera_report.camera_summary(found),
        )
        for found in case.cameras
        if not isinstance(found, Refusal)
    ]
    answered = {row[0] for row in rows if row[2] != "inconclusive"}
    # Beside a real answer about a file, a question that does not apply to it is only clutter.
    rows = [row for row in rows if row[2] != "inconclusive" or row[0] not in answered]
    rows += [(r.input.path, "", "refused", refusal_section(r).summary) for r in case.refusals]
    table = Table(("File", "Question", "Verdict", "In plain words"), rows)
    return Section("Summary", " ".join(filter(None, (case.note, _overview(case)))), [table])


def _overview(case: Case) -> str:
    verdicts = Counter(
        (question, getattr(answer, "verdict", "")) for question, answer in case.answers()
    )
    recordings = sum(isinstance(each, Examined) for each in case.recordings)
    cameras = sum(not isinstance(each, Refusal) for each in case.cameras)
    sentences = []
    if recordings:
        sentences.append(
            f"Of {_count(recordings, 'recording')} examined, {verdicts['voice', 'disguised']} "
            "showed a pitch-shifted voice"
        )
        if case.library:
            sentences[0] += (
                f" and {verdicts['microphone', 'identified']} matched an enrolled device"
            )
    if cameras:
        identified = verdicts["camera", "identified"]
        sentences.append(
            f"Of {_count(cameras, 'camera')} described, {identified} could be identified"
        )
    if case.refusals:
        sentences.append(f"{_count(len(case.refusals), 'file')} could not be used")
    return "".join(f"{sentence}. " for sentence in sentences) + (
        "Questions left inconclusive are in each file's own section."
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def recording_section(examined: Examined, case: Case) -> Section:
    """Describe a recording and the answers about it. Its repairs are stated once."""
    stated: set[Caveat] = set(examined.inspection.caveats)
    parts = list(inspection_section(examined.inspection).parts)
    for title, answer in ((_VOICE, examined.voice), (_MICROPHONE, examined.microphone)):
        if answer is None:
            continue
        if isinstance(answer, Refusal):
            parts.append(refusal_section(answer).titled(title))
            continue
        fresh = msgspec.structs.replace(
            answer, caveats=tuple(c for c in answer.caveats if c not in stated)
        )
        if isinstance(fresh, voice.VoiceFinding):
            section = voice_report.voice_section(fresh, examined.path, case.audio).titled(title)
            parts.append(
                replace(section, details=()) if fresh.verdict == "inconclusive" else section
            )
        elif case.library:
            section = microphone_report.comparison_section(
                fresh, case.library, examined.path, case.audio
            )
            parts.append(section.titled(title))
    return Section(str(examined.path), parts=parts)
