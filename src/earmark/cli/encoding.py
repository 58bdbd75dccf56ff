"""The option of every command that reads a text file or a table."""

import click


def _known(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    from earmark.io.text import encoding_named

    return encoding_named(name) if name else None


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known,
    help="The encoding of text files, such as cp1250.  [default: guessed]",
)
