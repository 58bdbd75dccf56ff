"""What the page shows of a workspace. Findings go as the report's own HTML."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from earmark.case.findings import Examined
from earmark.case.folder import role, sort_files
from earmark.case.overview import file_section, needs_attention, overview_row, was_examined
from earmark.case.report import not_sought_section
from earmark.errors import EarmarkError
from earmark.io.exhibit import Exhibit
from earmark.questions import case_questions
from earmark.questions.camera import is_catalog
from earmark.report.html import render_answers, render_section
from earmark.report.parts import Row, Section
from earmark.web.jobs import Job
from earmark.web.playback import shifted_voice
from earmark.web.workspace import Heading, Reading, Workspace

# An inventory's other cameras are one click away.
_MOST_IN_A_ROW = 5
_MOST_IN_FULL = 200


class Item(msgspec.Struct, omit_defaults=True):
    """A row of the overview. `group` is the filter that it falls under."""

    name: str
    file: str
    state: str
    group: str
    html: str = ""
    step: str = ""
    share: float = 0.0


class DeviceView(msgspec.Struct):
    name: str
    model: str = ""
    recordings: int = 0
    pictures: int = 0
    sessions: int = 0
    in_library: bool = False
    files: list[str] = []


class MaterialView(msgspec.Struct):
    """The devices and the catalogue. `items` are the cameras that the case describes."""

    version: int
    devices: list[DeviceView]
    devices_left_out: list[str]
    library_files: list[str]
    libraries: list[str]
    catalog: list[str]
    reading: Reading
    can_type: bool
    problems: list[tuple[str, str]]
    unused: list[tuple[str, str, bool]]
    items: list[Item]
    validation: dict[str, str]
    not_sought: str


class Update(msgspec.Struct):
    """What has changed since a revision. `material` is None if it has not."""

    revision: int
    names: list[str]
    items: list[Item]
    preparation: Item
    material: MaterialView | None
    has_material: bool
    heading: Heading
    folder: str | None
    unsaved: bool
    problem: str


class Detail(msgspec.Struct):
    """`playable` lists the versions of a recording that can be heard."""

    html: str
    playable: list[str]
    is_picture: bool


def update(workspace: Workspace, since: int) -> Update:
    jobs, case = workspace.jobs, workspace.case
    left_out = [name for name in case.details.left_out if name in case.files]
    left_out = [name for name in left_out if role(name) == "questioned"]
    items = [_item(name, job) for name, job in jobs.files.items() if job.revision > since]
    items += [Item(name, name, "left-out", "unexamined") for name in left_out]
    preparation = jobs.preparation
    return Update(
        revision=jobs.revision,
        names=[*jobs.files, *left_out],
        items=items,
        preparation=Item(
            "",
            "",
            preparation.state,
            "",
            "",
            preparation.step.text,
            preparation.step.share,
        ),
        material=_material(workspace) if preparation.revision > since else None,
        has_material=bool(workspace.material),
        heading=Heading(case.details.name, case.details.examiner, case.details.date),
        folder=str(case.folder) if case.folder else None,
        unsaved=case.has_unsaved_changes,
        problem=jobs.problem,
    )


def detail(workspace: Workspace, name: str) -> Detail:
    """Describe a questioned file, or a camera of `cameras/`, in full."""
    if (job := workspace.jobs.files.get(name)) is None:
        own = [each for each in workspace.prepared().case.examined if each.subject == name]
        return Detail(_in_full(own), [], False)
    if job.result is None or job.file is None:
        raise EarmarkError(f"{name} has not been examined yet")
    examined, medium = job.result.examined, Exhibit(job.file).medium
    playable = ["received"] * (medium == "recording" and any(map(was_examined, examined)))
    playable += ["restored"] * bool(shifted_voice(examined))
    return Detail(_in_full(examined), playable, medium == "picture")


def _in_full(examined: Sequence[Examined]) -> str:
    sections = list(map(file_section, examined[:_MOST_IN_FULL]))
    parts = sections[0].parts if len(sections) == 1 else sections
    return "".join(render_section(part) for part in parts if isinstance(part, Section))


def _item(name: str, job: Job) -> Item:
    if job.result is None:
        group = "unexamined" if job.state == "stopped" else "pending"
        return Item(name, name, job.state, group, step=job.step.text, share=job.step.share)
    return _answered(name, name, job.result.examined)


def _answered(name: str, file: str, examined: Sequence[Examined]) -> Item:
    first = sorted(examined, key=lambda each: not needs_attention(each))[:_MOST_IN_A_ROW]
    row = Row(name, [answer for each in first for answer in overview_row(each).answers])
    group = "other" if any(map(was_examined, first)) else "unexamined"
    group = "attention" if any(map(needs_attention, first)) else group
    return Item(name, file, "done", group, render_answers(row))


def _material(workspace: Workspace) -> MaterialView:
    details, prepared = workspace.case.details, workspace.jobs.prepared
    evidence = sort_files(
        workspace.material, details, table_may_name_others=workspace.table_is_local
    )
    devices: dict[str, DeviceView] = {}
    sessions = Counter(device for device, _ in {(r.device, r.session) for r in evidence.references})
    for reference in evidence.references:
        device = devices.setdefault(reference.device, DeviceView(reference.device))
        is_picture = Exhibit.of(reference.path).medium == "picture"
        device.pictures, device.recordings = (
            device.pictures + is_picture,
            device.recordings + (not is_picture),
        )
        device.model, device.sessions = device.model or reference.model, sessions[device.name]
        device.files.append(str(reference.path))
    libraries = prepared.libraries if prepared else {}
    for name in (name for library in libraries.values() for name in library.devices):
        devices.setdefault(name, DeviceView(name, in_library=True))
    case = prepared.case if prepared else None
    return MaterialView(
        version=workspace.jobs.version,
        devices=list(devices.values()),
        devices_left_out=[key for key, device in details.devices.items() if not device.name],
        library_files=list(map(str, evidence.libraries)),
        libraries=list(libraries),
        catalog=[str(each) for each in evidence.cameras if is_catalog(str(each))],
        reading=Reading(details.encoding, details.raw, details.channel),
        can_type=bool(case and "camera" in case.validation),
        problems=[(each.input.path, each.error) for each in (case or evidence).refused],
        unused=[(name, why, name in details.left_out) for name, why in evidence.unused],
        items=[
            _answered(each.subject, next(each.each())[1].input.path, [each])
            for each in (case.examined if case else ())
        ],
        validation={
            name: render_section(section.titled(case_questions()[name].title))
            for name, section in (case.validation.items() if case else ())
            if section
        },
        not_sought=render_section(not_sought_section(case.validation)) if case else "",
    )
