"""From arguments to a command, and from its outcome to an exit code."""

import shlex
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from seqmine_spark.cli import config, flags
from seqmine_spark.cli.command import Command
from seqmine_spark.cli.commands import COMMANDS
from seqmine_spark.cli.status import Outcome, StatusFile
from seqmine_spark.cli.text import printable
from seqmine_spark.errors import SeqmineError, VerificationError
from seqmine_spark.io.redaction import public_arguments, without_secrets


def main(arguments: Sequence[str] | None = None, *, engine: str = "auto") -> None:
    """Run a command. Success returns, since some schedulers take any SystemExit for a failure.

    `engine` is used unless a flag or the config names one.
    """
    status, typed = StatusFile(), list(sys.argv[1:] if arguments is None else arguments)

    def leave(outcome: Outcome, message: str) -> NoReturn:
        status.end(outcome, message)
        sys.exit(outcome.value)

    try:
        status.begin(flags.typed_value("--status-file", typed))  # click would stop at another flag's mistake
        _group(engine, status).main(arguments, prog_name="seqmine", standalone_mode=False)
    except click.ClickException as mistake:
        mistake.show()
        leave(Outcome.MISTAKE, mistake.format_message())
    except click.Abort:
        click.echo("Interrupted.", err=True)
        leave(Outcome.INTERRUPTED, "Interrupted.")
    except SeqmineError as error:
        click.echo(f"Error: {printable(without_secrets(str(error)))}", err=True)
        if error.flags:
            mended = shlex.join(["seqmine", *public_arguments(typed), *error.flags])
            click.echo(f"Try: {printable(mended)}", err=True)
        leave(Outcome.NOT_VERIFIED if isinstance(error, VerificationError) else Outcome.MISTAKE, str(error))
    except Exception as fault:
        status.end(Outcome.FAULT, f"{type(fault).__name__}. The driver's log has the traceback.")
        raise
    status.end(Outcome.DONE)


def _group(engine: str, status: StatusFile) -> click.Group:
    group = click.Group(
        commands=[_click_command(command, engine, status) for command in COMMANDS],
        help="Exact sequential pattern mining, on Apache Spark or in this process.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    return click.version_option(package_name="seqmine-spark")(group)


def _click_command(command: Command, engine: str, status: StatusFile) -> click.Command:
    def run(config_file: str | None, **flagged: Any) -> None:
        from_file = config.load(config_file, command.names(), command.skipped_keys) if config_file else {}
        status.begin(from_file.get("status_file"))
        command.run({"engine": engine} | from_file | flags.given(flagged))

    return flags.GroupedCommand(command.name, command.sections, callback=run, help=command.help)
