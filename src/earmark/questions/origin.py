"""What wrote this recording, and was it re-saved or cut?"""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from earmark.io.exhibit import Exhibit
from earmark.io.files import PathLike
from earmark.origin import Known, OriginFinding, examine, load_rules
from earmark.questions.question import Question
from earmark.report.parts import Section
from earmark.report.sections import origin as described

if TYPE_CHECKING:
    from earmark.questions.material import Material


class OriginQuestion(Question[OriginFinding]):
    name, label, title = "origin", "Origin", "What wrote it, and was it re-saved or cut?"
    finding_type = OriginFinding
    notable = frozenset({"edited"})
    not_sought = (
        "Trimmed ends, cuts in sound with neither an earlier coding nor mains hum, sound that was "
        "mixed in, synthesised or played back, and a forged file structure."
    )

    def __init__(
        self,
        like: Sequence[PathLike] = (),
        rules: PathLike | None = None,
        devices: Sequence[Known] = (),
    ) -> None:
        self.like = Known.read(like) if like else None
        self.rules, self.devices = load_rules(rules), devices
        self.rests_on = [each for known in devices for each in known.inputs]

    @classmethod
    def for_case(cls, material: "Material") -> Self:
        by_device = defaultdict(list)
        for reference in material.references_of("recording"):
            by_device[reference.device].append(reference.path)
        devices = (Known.read(paths, name, skip_unusable=True) for name, paths in by_device.items())
        return cls(devices=[known for known in devices if known.inputs])

    def measurer(self) -> Callable[[Exhibit], OriginFinding]:
        like = self.like or ()
        return functools.partial(examine, like=like, devices=self.devices, rules=self.rules)

    def validation(self) -> Section:
        from earmark.origin.validation import measured

        rates = measured()
        return described.validation_section(rates.material, rates.rates)

    @classmethod
    def summary(cls, finding: OriginFinding) -> str:
        return described.origin_summary(finding)

    @classmethod
    def section(cls, finding: OriginFinding) -> Section:
        return described.origin_section(finding)
