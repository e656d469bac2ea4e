"""Flags, made from the declarations of the options."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import click

from seqmine_spark.options import Options, values

Sections = Mapping[str, Sequence[type[Options]]]


class GroupedCommand(click.Command):
    """A command whose help lists its flags under headings."""

    def __init__(self, name: str, sections: Sections, **keywords: Any):
        config = click.Option(
            ["--config", "config_file"], metavar="FILE", help="TOML file of options. A flag overrides it."
        )
        self.sections: dict[str, list[click.Parameter]] = {"Options": [config]}
        seen = set()
        for heading, groups in sections.items():
            for field in (field for group in groups for field in dataclasses.fields(group)):
                if field.name not in seen:
                    seen.add(field.name)
                    self.sections.setdefault(heading, []).append(_flag(field))
        super().__init__(
            name, params=[flag for flags in self.sections.values() for flag in flags], **keywords
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, flags in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([row for flag in flags if (row := flag.get_help_record(ctx))])


def given(flagged: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    source = click.get_current_context().get_parameter_source
    return {
        name: value
        for name, value in flagged.items()
        if source(name) is click.core.ParameterSource.COMMANDLINE
    }


def _flag(field: dataclasses.Field[Any]) -> click.Option:
    flag, help_text = field.name.replace("_", "-"), field.metadata["help"]
    if field.metadata["parse"] is values.switch:
        opposite = flag.removeprefix("no-") if flag.startswith("no-") else f"no-{flag}"
        return click.Option([f"--{flag}/--{opposite}"], help=help_text)
    many = field.metadata["many"]
    notes = ["May be repeated."] * many + [f"Default: {field.default}."] * (field.default is not None)
    return click.Option([f"--{flag}"], metavar="VALUE", multiple=many, help=" ".join([help_text, *notes]))
