"""How an option is declared: one field gives its keyword, flag, TOML key, check and help text."""

import dataclasses
import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from seqmine_spark.errors import OptionError


def option(parse: Callable[[Any], Any], help: str, *, default: Any = None, many: bool = False) -> Any:
    """Declare an option.

    `parse` takes a Python value or the text of a flag, and raises ValueError with what it expects.
    With `many`, the option is a tuple of such values, and a lone value is a tuple of one.
    """
    return dataclasses.field(default=default, metadata={"parse": parse, "help": help, "many": many})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options that is valid once it exists."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            given = getattr(self, field.name)
            object.__setattr__(self, field.name, _parsed(field, field.default if given is None else given))
        self.check()

    def check(self) -> None:
        """Refuse options that contradict each other."""

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Build from a user's keywords, refusing unknown ones."""
        refuse_unknown(keywords, cls.names())
        return cls(**keywords)

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """Build from those keywords that belong to this group."""
        return cls(**{name: keywords[name] for name in cls.names() if name in keywords})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {field.name: value for field, value in values if value != _parsed(field, field.default)}


def refuse_unknown(given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"The options are: {', '.join(known)}."
            raise OptionError(f"Unknown option {name}. {remedy}")


def _parsed(field: dataclasses.Field[Any], value: Any) -> Any:
    if value is None:
        return None
    parse = field.metadata["parse"]
    try:
        if not field.metadata["many"]:
            return parse(value)
        if isinstance(value, Mapping):
            value = [f"{key}={text}" for key, text in value.items()]
        is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray)
        values = tuple(dict.fromkeys(map(parse, value if is_list else [value])))
        if not values:
            raise ValueError("at least one value, or be left out")
    except ValueError as expected:
        raise OptionError(f"{field.name} must be {expected}; got {value!r}.") from None
    return values
