"""`earmark serve`."""

import sys

import click


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="0: any free one.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def serve(port: int, no_browser: bool) -> None:
    """Open a page, on this computer only, for dropping files into.

    \b
    Example:
      earmark serve --port 8000
    """
    from earmark.web import server

    def announce(address: str) -> None:
        click.echo(f"earmark is at {address} (Ctrl-C stops it and removes its files)")
        if sys.stdout.isatty() and not no_browser:
            click.launch(address)

    server.serve(port, on_ready=announce)
