"""Error rates of `earmark origin`: `python -m benchmarks.origin [--save] [--design] [PART...]`.

`--save` stores the rates that reports state. `--design` uses the speakers and the seed on which
thresholds were chosen, which the published figures leave out.
"""

import csv
import itertools
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
import soundfile

from benchmarks import origin_sounds as sounds
from benchmarks.data import CORPORA, DATA
from benchmarks.origin_material import cut, patch, save, speakers, speech
from benchmarks.timing import print_table
from earmark import load_audio
from earmark.errors import InputError
from earmark.evidence.metrics import rate as counted
from earmark.origin import examine
from earmark.origin.validation import STORED, Validation

DESIGN = "--design" in sys.argv
CODECS = {"aac": "aac", "mp3": "libmp3lame"}
KILOBITS = (64, 96, 128, 192, 256, 320)
WITHIN_S = 0.5
OWN_CODECS = (
    *[(None, 0)] * 5,
    *[("aac", 64_000), ("aac", 96_000), ("libmp3lame", 64_000), ("libmp3lame", 128_000)],
    *[("libopus", 24_000), ("libopus", 96_000), ("vorbis", 0), ("wmav2", 48_000)],
    *[("mp2", 64_000), ("ac3", 96_000)],
)
_STRIPPED = ("-map_metadata", "-1", "-fflags", "+bitexact", "-flags:a", "+bitexact")
_RESAVES = (
    ("-c", "copy", *_STRIPPED),
    ("-c", "copy", "-map_metadata", "-1"),
    ("-t", "3", *_STRIPPED),
)
_MUXERS = {"mp4": "mp4", "matroska": "webm", "ogg": "ogg", "mp3": "mp3", "wav": "wav"}
_MATERIAL = (
    "Writers: real files from phones and apps, on which the rules were also drawn up. The rest: "
    "public speech and synthetic sound, coded and edited by a program, that set no threshold "
    "(but for 31 clips of spoken commands)."
)
# What reports state.
_STATED = (
    "Writer named rightly",
    "Writer named wrongly",
    "Originals called as-recorded",
    "Originals called processed or edited",
    "Copies by FFmpeg called as-recorded",
    "Earlier coding found",
    "Cuts placed within 0.5 s",
    "Repeats found",
    "Untouched sound: coding invented",
    "Untouched sound: edit invented",
)


class Tally:
    """Outcomes by name, each with the owner, speaker or generator behind it."""

    def __init__(self):
        self.trials, self.units = defaultdict(list), {}

    def add(self, names, outcome, source, unit="speakers"):
        for name in [names] if isinstance(names, str) else names:
            self.trials[name].append((bool(outcome), source))
            self.units[name] = unit if self.units.get(name, unit) == unit else "sources"

    def rates(self):
        return {
            name: (counted(*zip(*trials, strict=True)), self.units[name])
            for name, trials in self.trials.items()
        }


def writers(tally, scratch, _):
    with (DATA / "origin" / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    owners = {
        row["source"]: {r["owner"] for r in rows if r["source"] == row["source"]} for row in rows
    }
    for index, row in enumerate(rows):
        path, owner = DATA / "origin" / row["path"], row["owner"]
        found = examine(path)
        name = found.writer and found.writer.name
        group = "one owner" if len(owners[row["source"]]) == 1 else "several owners"
        for label, outcome in (
            ("rightly", name == row["source"]),
            ("wrongly", name not in (None, row["source"])),
        ):
            names = (f"Writer named {label}", f"Writer named {label}, writers with {group}")
            tally.add(names, outcome, owner, "owners")
        if row["source"] != "ffmpeg":
            accused = found.verdict in ("processed", "edited")
            tally.add(
                "Originals called as-recorded", found.verdict == "as-recorded", owner, "owners"
            )
            tally.add("Originals called processed or edited", accused, owner, "owners")
        is_amr = found.structure.get("codec") == "samr"
        options = _RESAVES[index % (2 if is_amr else 3)]
        muxer = "3gp" if is_amr else _MUXERS[found.structure["container"]]
        command = [
            "ffmpeg",
            "-v",
            "error",
            "-y",
            "-i",
            path,
            "-t",
            "8",
            *options,
            "-f",
            muxer,
            scratch,
        ]
        subprocess.run(command, check=True)
        verdict = examine(scratch).verdict
        tally.add("Copies by FFmpeg called as-recorded", verdict == "as-recorded", owner, "owners")
        tally.add("Copies by FFmpeg called processed", verdict == "processed", owner, "owners")


def _voices(rng, *corpora):
    """Yield speakers without end, from each corpus in turn."""
    pools = [list(speakers(corpus, design=DESIGN).items()) for corpus in corpora]
    for pool in pools:
        rng.shuffle(pool)
    for group in zip(*map(itertools.cycle, pools), strict=True):
        yield from group


def _tally_cut(tally, names, found, cut_s, speaker):
    errors = [abs(edit.time_s - cut_s) for edit in found.edits if edit.kind == "cut"]
    tally.add(names, min(errors, default=np.inf) <= WITHIN_S, speaker)
    stray = [e for e in found.edits if not e.start_s - WITHIN_S <= cut_s <= e.end_s + WITHIN_S]
    tally.add("Cut copies with an edit elsewhere", stray, speaker)


def codings(tally, scratch, rng):
    """12 s of speech: coded at 44.1 kHz, decoded, trimmed, cut, rescaled, and saved in 16 bits."""
    voices = _voices(rng, "speechocean", "actors", "kerstin")
    for _, (codec, encoder), kilobits in itertools.product(
        range(2 if DESIGN else 4), CODECS.items(), KILOBITS
    ):
        for speaker, files in itertools.islice(voices, 3):
            source = save(scratch, speech(files, 12, 44100, rng), 44100, encoder, kilobits * 1000)
            trimmed = load_audio(source).samples[rng.integers(10_000) :] * rng.uniform(0.5, 1)
            edited, cut_s = cut(trimmed, 44100, rng)
            found = examine(save(scratch, edited, 44100))
            band = "narrow" if speaker.startswith("speechocean") else "wide"
            kind = f"{codec} {'64 to 128' if kilobits <= 128 else '192 to 320'} kb/s, {band} band"
            names = [coding.codec for coding in found.earlier_codings]
            tally.add(["Earlier coding found", f"Found: {kind}"], codec in names, speaker)
            tally.add("Earlier coding misnamed", set(names) - {codec}, speaker)
            _tally_cut(tally, ["Cuts placed within 0.5 s", f"Cut: {kind}"], found, cut_s, speaker)


def recoded(tally, scratch, rng):
    """Speech that phones coded themselves: cut, then saved as WAV or in another codec."""
    saves = {"WAV": (None, 0), "AAC 128": ("aac", 128_000), "MP3 192": ("libmp3lame", 192_000)}
    saves |= {
        "Opus 96": ("libopus", 96_000),
        "Opus 24": ("libopus", 24_000),
        "the other rate": (None, 0),
    }
    long = [
        (speaker, path)
        for speaker, files in speakers("survey", design=DESIGN).items()
        for path in files
        if (about := soundfile.info(path)).duration > 7 and about.samplerate >= 44100
    ]
    for index, (speaker, path) in enumerate(long[: 36 if DESIGN else None]):
        rate = soundfile.info(path).samplerate
        tally.add("Phones' untouched speech: edit invented", examine(path).edits, speaker)
        for name in ("WAV", list(saves)[1 + index % (len(saves) - 1)]):
            new_rate = 44100 + 48000 - rate if name == "the other rate" else rate
            edited, cut_s = cut(
                0.8 * speech([path], 14, new_rate, rng)[rng.integers(4000) :], new_rate, rng
            )
            found = examine(save(scratch, edited, new_rate, *saves[name]))
            tally.add(f"Phones' coding found, saved as {name}", found.earlier_codings, speaker)
            _tally_cut(tally, f"Phones' speech, cut placed, saved as {name}", found, cut_s, speaker)


def repeats(tally, scratch, rng):
    """0.75 s, chosen at random and so sometimes a pause, pasted and coded as 48 kb/s MP3."""
    voices = _voices(rng, "speechocean", "survey", "speechocean", "actors")
    for speaker, files in itertools.islice(voices, 60 if DESIGN else 120):
        rate = rng.choice([16000, 44100]).item()
        patched, *times_s = patch(speech(files, 12, rate, rng), rate, rng)
        found = examine(save(scratch, patched, rate, "libmp3lame", 48_000))
        placed = [
            any(
                edit.kind == "repeat" and abs(edit.time_s - at_s) <= WITHIN_S
                for edit in found.edits
            )
            for at_s in times_s
        ]
        tally.add("Repeats found", all(placed), speaker)


def hum(tally, scratch, rng):
    """Speech with simulated hum 20 or 35 dB below it, cut and coded as Opus."""
    for index, (speaker, files) in enumerate(itertools.islice(_voices(rng, "speechocean"), 40)):
        voice, below_db = speech(files, 20, 16000, rng), (20, 35)[index % 2]
        mains = sounds.mains(rng, 16000, 21)[: len(voice)]
        mixed = voice + mains * voice.std() / mains.std() / 10 ** (below_db / 20)
        tally.add(
            "Speech with hum: edit invented", examine(save(scratch, mixed, 16000)).edits, speaker
        )
        edited, cut_s = cut(mixed, 16000, rng)
        found = examine(save(scratch, edited, 16000, "libopus", 32_000))
        _tally_cut(tally, f"Cuts placed by hum {below_db} dB below speech", found, cut_s, speaker)


def _untouched_sounds(rng):
    """Yield the kind, the source, the samples and the rate of each sound."""
    voices = _voices(rng, "speechocean", "speechocean", "speechocean", "actors", "festvox")
    for index in range(24 if DESIGN else 40):
        rate = rng.choice([16000, 22050, 44100, 48000]).item()
        for kind, make in sounds.SYNTHETIC.items():
            yield kind, f"{kind} {index}", make(rng, rate, rng.choice([6, 12, 25])), rate
        for kind in ("speech", "speech", "denoised speech", "calls with loss and echo"):
            speaker, files = next(voices)
            voice = speech(files, 10, rate, rng)
            if kind != "speech":
                is_call = kind.startswith("calls")
                voice = (
                    sounds.lossy_call(voice, rate, rng) if is_call else sounds.denoised(voice, rng)
                )
            yield kind, speaker, voice, rate


def _tally_untouched(tally, kind, source, path, *, has_coding=False):
    try:
        found = examine(path)
    except InputError:
        return  # A codec may round near silence to none.
    if not has_coding:
        tally.add("Untouched sound: coding invented", found.earlier_codings, source, "sources")
    tally.add("Untouched sound: edit invented", found.edits, source, "sources")
    invented = found.edits or (found.earlier_codings and not has_coding)
    tally.add(f"Either invented: {kind}", invented, source, "sources")
    if invented:
        print(
            kind,
            source,
            found.structure.get("container"),
            found.earlier_codings,
            found.edits[:2],
            file=sys.stderr,
        )


def untouched(tally, scratch, rng):
    """Sound saved once, as WAV or in a codec whose own frames must not count."""
    for kind, source, samples, rate in _untouched_sounds(rng):
        encoder, bit_rate = OWN_CODECS[rng.integers(len(OWN_CODECS))]
        _tally_untouched(tally, kind, source, save(scratch, samples, rate, encoder, bit_rate))
    real = {
        "singing": ("Born2tweak/*/**/*.wav", "sfzinstruments/*/samples/misc/*.wav"),
        "ambience": ("Muges/*/*.ogg", "karolpiczak/*/*/*.ogg"),
        "spoken commands": ("Picovoice/speech-to-intent-benchmark/data/speech/clean/*.wav",),
        "telephone calls": ("dev-sanidhya/*/**/*.wav",),
        "volunteers' MP3": ("omnilingo/*/*/clips/*.mp3",),
    }
    for kind, patterns in real.items():
        for pattern in patterns:
            files = sorted(CORPORA.glob(pattern))[not DESIGN :: 2]
            for path in files[:: max(1, len(files) // 30)]:
                # Their history is not known, so only edits count as invented.
                _tally_untouched(tally, kind, path.name, path, has_coding=True)


def long(tally, scratch, rng):
    """One speaker's clips end to end for a quarter of an hour, saved once."""
    for corpus, own in (
        ("festvox", (None, 0)),
        ("festvox", ("libmp3lame", 48_000)),
        ("kerstin", (None, 0)),
    ):
        ((speaker, files),) = speakers(corpus, design=DESIGN).items()
        rate = 48000 if corpus == "kerstin" else 16000
        path = save(scratch, speech(files, 900, rate, rng), rate, *own)
        _tally_untouched(tally, "15 minutes of speech", speaker, path)
    for kind in ("hum", "music", "tones"):
        path = save(scratch, sounds.SYNTHETIC[kind](rng, 16000, 900), 16000)
        _tally_untouched(tally, "15 minutes of hum, music or tones", f"long {kind}", path)


def main():
    parts = {
        part.__name__: part for part in (writers, codings, recoded, repeats, hum, untouched, long)
    }
    chosen = [name for name in sys.argv[1:] if not name.startswith("--")] or parts
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            rng = np.random.default_rng([DESIGN, list(parts).index(name)])
            parts[name](tally, Path(folder, "recording"), rng)
    rates = tally.rates()
    rows = ((name, rate.described(unit)) for name, (rate, unit) in sorted(rates.items()))
    print_table("Origin", ("Outcome", "Rate (95% interval)"), rows)
    if "--save" in sys.argv:
        stated = Validation(_MATERIAL, {name: rates[name] for name in _STATED})
        STORED.write_bytes(msgspec.json.format(msgspec.json.encode(stated)) + b"\n")


if __name__ == "__main__":
    main()
