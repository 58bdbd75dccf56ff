"""`earmark demo`."""

import click

from earmark.cli.case import conclude


@click.command()
@click.option("--out", metavar="DIR", default="earmark-demo", show_default=True)
def demo(out: str) -> None:
    """Make a small simulated case and answer all five questions.

    \b
    Example:
      earmark demo --out demo
    """
    from earmark import case

    conclude(case.demo(out), out)
