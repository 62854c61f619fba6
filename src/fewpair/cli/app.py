"""The `fewpair` command. Commands import the library only when they run, so that `--help` is instant."""

import atexit
import gc
import sys
from collections.abc import Sequence

import typer

from fewpair.cli.classification.classify import classify
from fewpair.cli.classification.shares import shares
from fewpair.cli.classification.themes import themes
from fewpair.cli.classification.train_classifier import train_classifier
from fewpair.cli.console import reporting, tell
from fewpair.cli.curve import curve
from fewpair.cli.evaluate import evaluate
from fewpair.cli.export import export
from fewpair.cli.flags import WithPairFiles
from fewpair.cli.inspect import inspect
from fewpair.cli.review import review
from fewpair.cli.serve import serve
from fewpair.cli.suggest import suggest
from fewpair.cli.translation.check import check
from fewpair.cli.translation.demo import demo
from fewpair.cli.translation.sync import sync
from fewpair.cli.translation.train import train
from fewpair.cli.translation.translate import translate
from fewpair.cli.translation.update import update
from fewpair.common.errors import FewpairError
from fewpair.common.files import silence_closed_pipe

app = typer.Typer(
    help="Learn to translate, rewrite and classify text from a few examples and plenty of unpaired text.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(train, translate, sync, themes, train_classifier, classify, shares),
    *(evaluate, check, curve, suggest, update, inspect, export, review, serve, demo),
):
    app.command(cls=WithPairFiles)(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit: 2 for a user's mistake."""
    gc.set_threshold(100_000)  # We make millions of small objects and few cycles.
    atexit.register(gc.freeze)  # Spares a last sweep of them all.
    try:
        with reporting():
            try:
                app(arguments, prog_name="fewpair")
            finally:
                sys.stdout.flush()
    except FewpairError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        if silence_closed_pipe(error):
            sys.exit(0)
        tell(f"Error: {error.filename or 'Cannot write the output'}: {error.strerror}.")
        sys.exit(2)
