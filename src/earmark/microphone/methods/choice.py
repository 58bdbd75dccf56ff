"""The one place where a method is chosen."""

from collections.abc import Callable
from typing import Literal, get_args

from earmark.errors import ParameterError
from earmark.microphone.methods.entropy import EntropyMethod, PaperSettings
from earmark.microphone.methods.method import MethodName
from earmark.microphone.methods.signature import SPEECH_RATE
from earmark.microphone.methods.spectrum import SpectrumMethod
from earmark.microphone.methods.speech import SpeechMethod
from earmark.microphone.takes.alignment import KnownSound

AnyMethod = SpectrumMethod | SpeechMethod | EntropyMethod
Asked = MethodName | Literal["auto"]


def choose_method(
    asked: Asked, paper: PaperSettings | None, find_sound: Callable[[], KnownSound | None]
) -> tuple[AnyMethod, KnownSound | None]:
    """Return the method and any known sound. `auto` is `spectrum` with one, else `speech`."""
    if asked != "auto" and asked not in get_args(MethodName):
        raise ParameterError(f"unknown method {asked!r}")
    if paper is not None and asked != "entropy":
        raise ParameterError("the paper's settings apply only to the entropy method")
    sound = None if asked == "speech" else find_sound()
    rate, sound_s = (sound.rate, len(sound.waveform) / sound.rate) if sound else (SPEECH_RATE, None)
    if asked == "entropy":
        return EntropyMethod(rate, sound_s, paper or PaperSettings()), sound
    return (SpectrumMethod if sound or asked == "spectrum" else SpeechMethod)(rate, sound_s), sound
