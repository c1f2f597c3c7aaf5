"""The `gambol` command line."""

import importlib
import inspect
import io
import logging
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..engine.errors import GambolError, log
from ..engine.native.libraries import installed_version
from . import commands
from .terminal import plain, report

# The library sends these as warnings, because that is the lowest level that Python shows a game with no logging set up.
_NEWS = ("Gambol is compiling", "Compiled ")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or a pipe in its code page. A name that a console cannot show is no error.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handler = _Reporter()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _application()(arguments, prog_name="gambol")
    except GambolError as error:
        report(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{plain(error.filename)}: " if error.filename else ""
        report(f"error: {place}{(error.strerror or str(error)).lower()}")
        sys.exit(1)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


class _Reporter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        is_news = record.levelno < logging.WARNING or message.startswith(_NEWS)
        report(message if is_news else f"{record.levelname.lower()}: {message}")


def _application() -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback(help=_help(_options))(_options)
    for found in pkgutil.iter_modules(commands.__path__):
        if not found.name.startswith("_"):
            command = importlib.import_module(f"{commands.__name__}.{found.name}").command
            text = _help(command)
            application.command(found.name.rstrip("_"), help=text, short_help=text.partition("\n")[0])(command)
    return application


def _help(command: object) -> str:
    """A docstring, marked so that its examples are not wrapped like prose."""
    paragraphs = (inspect.getdoc(command) or "").split("\n\n")
    return "\n\n".join(f"\b\n{text}" if text.startswith(("Example", " ")) else text for text in paragraphs)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gambol {installed_version() or '(not installed)'}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Skeletal and property animation for Python games.

    Example:
      gambol demo
    """
