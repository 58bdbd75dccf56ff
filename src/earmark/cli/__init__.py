"""The `earmark` command. Command modules import the library only when a command runs."""

import gc
import importlib
import io
import signal
import sys
from typing import Any

import click

import earmark
from earmark.errors import EarmarkError, ParameterError

# Each is defined, under its own name, in the module of that name.
_COMMANDS = (
    "demo",
    "inspect",
    "origin",
    "voice",
    "mic",
    "photo",
    "camera",
    "entropy",
    "case",
    "serve",
)
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"earmark.cli.{cmd_name}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise
        except (EarmarkError, OSError, MemoryError) as error:
            from earmark.cli.output import warn

            warn("out of memory" if isinstance(error, MemoryError) else str(error))
            ctx.exit(2 if isinstance(error, ParameterError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(earmark.__version__, prog_name="earmark")
def cli() -> None:
    """Forensic source identification: what wrote a file, changed voices, microphones, cameras.

    \b
    Example:
      earmark demo
      earmark voice detect message.opus
    """


def main() -> None:
    """Run the command line."""
    # Leaving by an exception lets unfinished outputs and temporary files be removed.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli()
    finally:
        # The collector would sift every object once more at the exit, to no purpose.
        gc.freeze()
