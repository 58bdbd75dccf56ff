"""Several sources about one camera. They are joined on a fact, never on a guess."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from earmark.camera.catalog import vocabulary
from earmark.camera.catalog.display import listing, show
from earmark.camera.catalog.models import Catalog
from earmark.camera.catalog.values import Value
from earmark.camera.catalog.vocabulary import Feature, Meaning
from earmark.camera.findings import Unread
from earmark.camera.reading.observations import Observation, is_at_odds
from earmark.camera.reading.readers import combine
from earmark.findings import Caveat, Input

# Words of a file's name that say what kind of source it is, and not which camera it is about.
_KIND_WORD = re.compile(
    r"get|response|dev(ice)?(info)?|info(rmation)?|system|profiles?|media2?|video|encoder?|sources?"
    r"|config(urations?)?|options|cap(abilitie)?s|imaging|settings|scopes|stream(ing)?|channels?"
    r"|onvif|isapi|param|cgi|ffprobe|sdp|snapshot|photo|clip|notes?"
)


def merge(catalog: Catalog, observations: Sequence[Observation], name: str) -> Observation:
    """Return one observation of a camera that several sources describe.

    A specification prevails over a setting, and an earlier source over a later one, which is
    then reported as unread.
    """
    values: dict[str, Value] = {}
    settings, withheld, lost = set(), set(), []
    # What bounds nothing comes last, and stays only where no other source says anything.
    stated = [(one, key) for one in observations for key in one.values]
    for one, key in sorted(stated, key=lambda p: (p[1] in p[0].withheld, p[1] in p[0].settings)):
        feature, value = catalog.feature(key), one.values[key]
        if key not in values:
            values[key] = value
            settings |= {key} & one.settings
            withheld |= {key} & one.withheld
        elif key in settings and key not in one.withheld:
            values[key] = _all_settings(feature, [values[key], value])
        elif key not in one.withheld and is_at_odds(
            feature, values[key], value, key in one.settings
        ):
            why = f"{one.input.path} gives it, but another file gives {show(feature, values[key])}"
            lost.append(Unread(feature.label, show(feature, value), why))
    claims = list(dict.fromkeys(one.claim for one in observations if one.claim))
    lost += [
        Unread("model", other, f"another file names {claims[0]}")
        for other in claims[1:]
        if not _are_one_model(catalog, claims[0], other)
    ]
    sources = dict.fromkeys(i for one in observations for i in one.also_read or [one.input])
    return Observation(
        values,
        input=Input(name),
        claim=next(iter(claims), None),
        settings=frozenset(settings),
        withheld=frozenset(withheld),
        unread=[*lost, *(unread for one in observations for unread in one.unread)],
        unrecognised=[*dict.fromkeys(name for one in observations for name in one.unrecognised)],
        caveats=[*dict.fromkeys(caveat for one in observations for caveat in one.caveats)],
        also_read=tuple(sources),
    )


def _all_settings(feature: Feature, values: list[Value]) -> Value:
    if feature.kind == "number":
        return max(values)
    return combine(feature, [(Meaning(feature, 0), value) for value in values])


def _are_one_model(catalog: Catalog, one: str, other: str) -> bool:
    is_same = vocabulary.name_key(one) == vocabulary.name_key(other)
    return is_same or bool(set(catalog.find(one)) & set(catalog.find(other)))


def gathered(
    catalog: Catalog, observations: Sequence[Observation]
) -> Iterator[tuple[int, Observation]]:
    """Yield each camera with the place of its first source.

    Sources are of one camera if they share a serial number or hardware address, or if their names
    in one folder differ only in the kind of source: "gate_info.xml" and "gate_profiles.xml".
    """
    per_file = Counter(one.input.path for one in observations)
    sharing: dict[Hashable, list[int]] = {}
    for place, one in enumerate(observations):
        for identifier in sorted(one.identifiers):
            sharing.setdefault(identifier, []).append(place)
        if per_file[one.input.path] == 1 and (name := _name_of_camera(one)):
            sharing.setdefault(name, []).append(place)
    groups = {place: [place] for place in range(len(observations))}
    for key, places in sharing.items():
        members = sorted({member for place in places for member in groups[place]})
        sources = [observations[member] for member in members]
        if len(places) > 1 and _may_be_one(catalog, sources, by_name=isinstance(key, tuple)):
            groups.update(dict.fromkeys(members, members))
    for place, members in groups.items():
        if members == [place]:
            yield place, observations[place]
        elif members[0] == place:
            yield place, _joined(catalog, [observations[member] for member in members])


def _name_of_camera(one: Observation) -> tuple[PurePath, str] | None:
    """Return a file's folder, and what its name says beyond its kind if it says its kind."""
    path = PurePath(one.input.path)
    words = vocabulary.words(path.stem)
    own = [word for word in words if not _KIND_WORD.fullmatch(word)]
    return (path.parent, " ".join(own)) if one.request or len(own) < len(words) else None


def _may_be_one(catalog: Catalog, sources: Sequence[Observation], *, by_name: bool) -> bool:
    """Two rows of one list are two cameras, and so are sources that name different models."""
    claims = [one.claim for one in sources if one.claim]
    requests = [one.request for one in sources if one.request]
    if len({one.input.path for one in sources}) < len(sources):
        return False
    if not all(_are_one_model(catalog, claims[0], other) for other in claims[1:]):
        return False
    if not by_name:
        return True
    # A bare "snapshot.jpg" and "notes.txt" may be anything, unless a response lies beside them.
    is_named = all(key[1] for one in sources if (key := _name_of_camera(one)))
    units = [one.identifiers for one in sources if one.identifiers]
    is_one_unit = all(units[0] & other for other in units)
    return (is_named or bool(requests)) and is_one_unit and len(set(requests)) == len(requests)


def _joined(catalog: Catalog, sources: Sequence[Observation]) -> Observation:
    first, paths = sources[0], [PurePath(one.input.path) for one in sources]
    names = [
        f"{path.name} ({one.label})" if one.label else path.name
        for path, one in zip(paths, sources, strict=True)
    ]
    merged = merge(catalog, sources, first.input.path)
    key = _name_of_camera(first)
    is_whole_folder = key and not key[1] and all(path.parent == key[0] for path in paths)
    note = Caveat("files-combined", f"{listing(names)} were taken to describe one camera.")
    return replace(
        merged,
        input=Input(str(paths[0].parent)) if is_whole_folder else first.input,
        label=first.label,
        caveats=[note, *merged.caveats],
    )
