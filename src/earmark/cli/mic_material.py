"""The `earmark mic` commands that write sounds: a stimulus to play, and a fleet to try."""

from typing import Any

import click

from earmark.cli import options

_sound_option = click.option(
    "--sound",
    type=click.Choice(["burst", "tone", "gunshot", "hammer"]),
    default="burst",
    show_default=True,
    help="A broadband burst, the paper's 1 kHz tone, or a sound like its other two.",
)
_repeats_option = click.option(
    "--repeats", type=click.IntRange(1, 10_000), default=20, show_default=True
)


@click.command()
@click.option("--output", "-o", metavar="FILE", required=True, help="A .wav, .flac or .aiff file.")
@options.overwrite_option
@_sound_option
@_repeats_option
@click.option("--rate", type=click.IntRange(8000, 192_000), default=44_100, show_default=True)
def stimulus(output: str, sound: str, repeats: int, rate: int) -> None:
    """Write a test sound to play to each device.

    \b
    Example:
      earmark mic stimulus -o play-me.wav
    """
    from earmark.microphone import write_stimulus

    write_stimulus(output, sound, repeats=repeats, rate=rate)
    click.echo(f"Wrote {repeats} repeats of the {sound} to {output}.")


@click.command()
@click.option("--out", metavar="DIR", required=True, help="A new or empty folder.")
@click.option("--devices", type=click.IntRange(2, 1000), default=34, show_default=True)
@click.option("--sessions", type=click.IntRange(1, 100), default=1, show_default=True)
@click.option("--strangers", type=click.IntRange(0, 1000), default=2, show_default=True)
@_sound_option
@_repeats_option
@click.option(
    "--snr", "snr_db", type=click.FloatRange(-20, 120), default=35, show_default=True, help="In dB."
)
@options.seed_option
def simulate(out: str, **fleet: Any) -> None:
    """Write recordings of a simulated fleet of phones.

    The loudspeaker moves between sessions. Strangers are questioned but have no references.

    \b
    Example:
      earmark mic simulate --out fleet
      earmark mic enroll fleet/references.csv -o fleet.earmark
      earmark mic identify fleet.earmark fleet/questioned
    """
    from earmark import microphone

    microphone.simulate(out, **fleet)
    click.echo(
        f"Wrote {fleet['devices']} simulated phones to {out}; truth.csv names the questioned files."
    )


COMMANDS = (stimulus, simulate)
