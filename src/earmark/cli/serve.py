"""`earmark serve`."""

import sys

import click


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="0: any free one.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def serve(folder: str | None, port: int, no_browser: bool) -> None:
    """Work on a case in a page, on this computer only.

    FOLDER is a case folder to open, or a new one to save into.

    \b
    Example:
      earmark serve
      earmark serve evidence/ --port 8000
    """
    from earmark.web import server

    def announce(address: str) -> None:
        click.echo(f"earmark is at {address} (Ctrl-C stops it and removes its files)")
        if sys.stdout.isatty() and not no_browser:
            click.launch(address)

    server.serve(folder, port, on_ready=announce)
