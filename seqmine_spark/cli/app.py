"""From arguments to a command, and from its outcome to an exit code."""

import shlex
import sys
from collections.abc import Sequence
from typing import Any

import click

from seqmine_spark.cli import config, flags
from seqmine_spark.cli.command import Command
from seqmine_spark.cli.commands import COMMANDS
from seqmine_spark.cli.text import printable
from seqmine_spark.errors import SeqmineError, VerificationError
from seqmine_spark.io.record import public_arguments, without_secrets

MISTAKE, NOT_VERIFIED, INTERRUPTED = 2, 3, 130


def main(arguments: Sequence[str] | None = None, *, engine: str = "auto") -> None:
    """Run a command. Success returns, since some schedulers take any SystemExit for a failure.

    `engine` is used unless a flag or the config names one.
    """
    try:
        _group(engine).main(arguments, prog_name="seqmine", standalone_mode=False)
    except click.ClickException as mistake:
        mistake.show()
        sys.exit(MISTAKE)
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(INTERRUPTED)
    except SeqmineError as error:
        click.echo(f"Error: {printable(without_secrets(str(error)))}", err=True)
        if error.flags:
            typed = public_arguments(sys.argv[1:] if arguments is None else arguments)
            click.echo(f"Try: {printable(shlex.join(['seqmine', *typed, *error.flags]))}", err=True)
        sys.exit(NOT_VERIFIED if isinstance(error, VerificationError) else MISTAKE)


def _group(engine: str) -> click.Group:
    group = click.Group(
        commands=[_click_command(command, engine) for command in COMMANDS],
        help="Exact sequential pattern mining, on Apache Spark or in this process.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    return click.version_option(package_name="seqmine-spark")(group)


def _click_command(command: Command, engine: str) -> click.Command:
    def run(config_file: str | None, **flagged: Any) -> None:
        from_file = config.load(config_file, command.names(), command.skipped_keys) if config_file else {}
        command.run({"engine": engine} | from_file | flags.given(flagged))

    return flags.GroupedCommand(command.name, command.sections, callback=run, help=command.help)
