"""Takes the secrets out of what is shown or stored."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from seqmine_spark.io.options import settings

HIDDEN = "***"
_SETTING_LISTS = ("read_option", "spark_conf")
# Any other setting may be a credential, whatever its name.
_HARMLESS_SETTINGS = re.compile(
    r"sep|delimiter|quote|escape|header|comment|encoding|multiline|nullvalue|mergeschema|pathglobfilter"
    r"|recursivefilelookup|(version|timestamp)asof|spark\.sql\.session\.timezone",
    re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """Hide the user, password and query of every URL. Azure's `container@account` is no secret."""
    text = re.sub(
        r"(\b(?:abfss?|wasbs?)://[\w$-]+@)|(?<=://)(?:[^\s/@]*:[^\s@]*|[^\s/@]+)@", _hide_user, text
    )
    return re.sub(r"(://[^\s?;]*[?;])\S*=\S*", rf"\1{HIDDEN}", text)


def cause_of(failure: Exception) -> str:
    """What a file system says of a failure, to stand inside a sentence."""
    return without_secrets(str(getattr(failure, "strerror", None) or failure)).rstrip(".")


def public_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _public(name, value) for name, value in options.items()}


def public_arguments(arguments: Sequence[str]) -> list[str]:
    """A command line without its secrets."""
    flags = [f"--{name.replace('_', '-')}" for name in _SETTING_LISTS]
    shown = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        flag, _, rest = argument.partition("=")
        if before in flags or (flag in flags and rest):
            start, setting = ("", argument) if before in flags else (f"{flag}=", rest)
            key = setting.partition("=")[0]
            argument = argument if _HARMLESS_SETTINGS.fullmatch(key) else f"{start}{key}={HIDDEN}"
        shown.append(without_secrets(argument))
    return shown


def _hide_user(found: re.Match[str]) -> str:
    return found[1] or f"{HIDDEN}@"


def _public(name: str, value: Any) -> Any:
    if name in _SETTING_LISTS:
        return {
            key: text if _HARMLESS_SETTINGS.fullmatch(key) else HIDDEN
            for key, text in settings(value).items()
        }
    if isinstance(value, tuple):
        return [_public(name, each) for each in value]
    return without_secrets(value) if isinstance(value, str) else value
