"""The `fewpair` command. Commands import the library only when they run, so that `--help` is instant."""

import os
import sys
from collections.abc import Sequence

import typer

from fewpair.cli.console import reporting, tell
from fewpair.cli.inspect import inspect
from fewpair.cli.train import train
from fewpair.cli.translate import translate
from fewpair.errors import FewpairError

app = typer.Typer(
    help="Learn to translate, rewrite and classify text from a few examples and plenty of unpaired text.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(train)
app.command()(translate)
app.command()(inspect)


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit: 2 for a user's mistake."""
    try:
        with reporting():
            try:
                app(arguments, prog_name="fewpair")
            finally:
                sys.stdout.flush()
    except FewpairError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except BrokenPipeError:
        # The reader has all that it wants. Python would complain once more on exit, so silence the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except OSError as error:
        tell(f"Error: {error.filename or 'Cannot write the output'}: {error.strerror}.")
        sys.exit(2)
