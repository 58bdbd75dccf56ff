"""The rules from logits to a finding, on logits made by hand."""

import msgspec
import numpy as np
import pytest

from earmark import voice
from earmark.evidence.calibration import Calibration
from earmark.findings import Caveat, Input, json_line
from earmark.questions.voice import VoiceQuestion
from earmark.voice.model import Scale
from earmark.voice.network import outputs
from earmark.voice.network.inference import Windows
from earmark.voice.segmentation import Charge
from earmark.voice.verdict import judge


@pytest.fixture(scope="module")
def model():
    shipped, ratio = voice.shipped_model(), Calibration(0.4, 0, -2, 2)
    plain = {"threshold": 1, "calibration": ratio, "search_penalty": 1, "part_charge": 0.5}
    plain |= {"margin": 3, "altered": Scale(2, ratio, Charge(1, 0.5))}
    return voice.VoiceModel(msgspec.structs.replace(shipped.settings, **plain), shipped.arrays)


def windows(count, semitones=0, **classes):
    """`windows(3, 4, splicing_raised=8)`: logits against natural speech, the others at -6."""
    logits = np.full(outputs.OUTPUTS, -6.0)
    logits[outputs.NATURAL] = 0
    for name, logit in classes.items():
        logits[[each.replace(" ", "_") for each in outputs.CLASS_NAMES].index(name)] = logit
    logits[outputs.SEMITONES] = -0.5 * (outputs.SEMITONE_GRID - semitones) ** 2
    return np.tile(logits, (count, 1))


def channel(*turns, unfamiliar=0):
    logits = np.concatenate(turns)
    starts = 2.0 * np.arange(len(logits))
    return Windows(starts, starts + 2, np.full(len(logits), 1.5), logits, [], 0, unfamiliar)


def judged(model, *turns, caveats=(), **counts):
    heard = channel(*turns, **counts)
    return judge({None: heard}, model, Input("call"), float(heard.end_s[-1]), caveats)


def codes(finding):
    return {caveat.code for caveat in finding.caveats}


def listed(finding):
    return [(s.start_s, s.end_s, s.verdict, s.semitones) for s in finding.timeline]


def test_nothing_found_is_no_all_clear(model):
    finding = judged(model, windows(3))
    assert (finding.verdict, codes(finding)) == ("not-detected", {"not-sought"})
    assert "cloning" in VoiceQuestion.summary(finding)


def test_a_borderline_finding_does_not_contradict_itself(model):
    finding = judged(model, windows(3, 2, splicing_raised=0.9))
    assert (finding.verdict, finding.log10_lr > 0.3) == ("not-detected", True)
    assert "below-threshold" in codes(finding)
    summary = VoiceQuestion.section(finding).summary
    assert ("too faint" in summary, "No change" in summary, "support" in summary) == (1, 0, 0)


@pytest.mark.parametrize(
    ("classes", "family", "caveat"),
    [
        ({"splicing_slower": 9}, "tempo", "tempo-change"),
        ({"splicing_slower": 9, "splicing_raised": 9}, "tempo", "tempo-change"),
        ({"formants": 9}, "formants", "ratio-at-bound"),
        ({"modulation": 9, "vocoder_raised": 6}, "modulation", "ratio-at-bound"),
        ({"resynthesis": 9}, "resynthesis", "resynthesised"),
    ],
)
def test_a_change_that_is_not_shown_to_be_a_shift_is_altered(model, classes, family, caveat):
    finding = judged(model, windows(3, 2, **classes))
    assert (finding.verdict, finding.family, finding.semitones) == ("altered", family, None)
    assert finding.log10_lr < 1 < finding.altered_log10_lr
    assert listed(finding) == [(0, 6, "altered", None)]
    assert caveat in codes(finding)


def test_a_change_of_speed_names_its_innocent_explanation(model):
    finding = judged(model, windows(3, 7, speed_raised=4))
    assert (finding.family, codes(finding)) == ("speed", {"unusual-voice"})


def test_a_few_seconds_of_an_hour_are_listed_with_their_times(model):
    finding = judged(model, windows(900), windows(2, -5, splicing_lowered=9), windows(900))
    assert listed(finding) == [(1800, 1804, "disguised", -5)]
    assert finding.disguised_share == 0.0011
    assert "30:00–30:04" in VoiceQuestion.summary(finding)


def test_length_does_not_turn_a_shift_into_a_change_of_tempo(model):
    turn = windows(3, 4, splicing_raised=12, splicing_slower=9)
    assert judged(model, windows(900), turn, windows(900)).verdict == "disguised"


def test_one_odd_window_does_not_turn_a_slowed_hour_into_a_shift(model):
    slowed = windows(900, 3, splicing_slower=9, splicing_raised=7)
    finding = judged(model, slowed, windows(1, 3, splicing_raised=12, splicing_slower=7), slowed)
    assert listed(finding) == [(0, 3602, "altered", None)]


def test_speakers_shifted_differently_are_separate_results(model):
    first, second = windows(3, 4, splicing_raised=8), windows(3, 9, splicing_raised=10)
    finding = judged(model, first, second, first, windows(3), windows(3, modulation=9), second)
    assert listed(finding) == [
        (0, 6, "disguised", 4),
        (6, 12, "disguised", 9),
        (12, 18, "disguised", 4),
        (24, 30, "altered", None),
        (30, 36, "disguised", 9),
    ]
    assert ([shift.semitones for shift in finding.shifts], finding.semitones) == ([9, 4], 9)
    assert "9 semitones at 0:06–0:12 and 0:30–0:36;" in VoiceQuestion.summary(finding)
    assert msgspec.json.decode(json_line(finding), type=voice.VoiceFinding) == finding


def test_a_wavering_estimate_is_one_result(model):
    turns = [windows(2, semitones, splicing_raised=8) for semitones in (4, 5.5, 4, 3, 5)]
    assert len(judged(model, *turns).timeline) == 1


def test_voiced_time_counts_simultaneous_channels_once(model):
    finding = judge({number: channel(windows(3)) for number in (1, 2, 3)}, model, Input(""), 6)
    assert finding.voiced_s == 4.5


def test_an_unfamiliar_voice_is_not_accused(model):
    odd = windows(1, 9, speed_raised=9)
    finding = judged(model, odd, unfamiliar=2)
    assert (finding.verdict, codes(finding)) == ("inconclusive", {"unfamiliar-voice"})
    assert "partly-judged" in codes(judged(model, windows(5), unfamiliar=2))


def test_a_file_of_doubtful_rate_is_not_accused(model):
    doubt = Caveat("rate-uncertain", "")
    finding = judged(model, windows(3, 7, speed_raised=9), caveats=[doubt])
    assert (finding.verdict, finding.log10_lr, finding.caveats) == ("inconclusive", 0, (doubt,))


def test_short_speech_is_noted(model):
    heard = channel(windows(1))._replace(voiced_s=np.array([0.6]))
    assert "short-speech" in codes(judge({None: heard}, model, Input(""), 2))


def test_every_verdict_has_a_timeline_that_agrees_with_it(model):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(150):
        logits = windows(rng.integers(1, 30))
        logits += rng.normal(size=logits.shape) * rng.uniform(1, 5)
        finding = judged(model, logits)
        kinds = {stretch.verdict for stretch in finding.timeline}
        strongest = "disguised" if "disguised" in kinds else "altered" if kinds else "not-detected"
        assert finding.verdict == strongest
        assert (finding.semitones is not None) == (strongest == "disguised")
        edges = [time for each in finding.timeline for time in (each.start_s, each.end_s)]
        assert edges == sorted(edges)
        seen.add(strongest)
    assert len(seen) == 3
