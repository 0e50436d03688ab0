"""Writes SQL in which names and values stay text, for the server and for psql alike."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from textwrap import dedent


class Code(str):
    """SQL that is safe as it stands. Any other string becomes a literal."""


class Options(dict[str, object]):
    """Named arguments, to follow others in a call."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A value that we hold between statements, as psql does after \\gset."""

    name: str
    value: str
    made_by: tuple[str, ...]  # The statements that give psql the same variable.
    resident: bool = False  # So large and so often used that the server should hold it.


def identifier(name: str) -> Code:
    return Code('"' + name.replace('"', '""') + '"')


def literal(text: str) -> Code:
    """Means the same whatever standard_conforming_strings says."""
    if "'" not in text and "\\" not in text:
        return Code(f"'{text}'")
    tags = (f"${'q' * length}$" for length in itertools.count())
    tag = next(tag for tag in tags if tag not in text + "$")
    return Code(tag + text + tag)


def array_element(value: object) -> str:
    text = array(value) if isinstance(value, list) else str(value)
    if re.fullmatch(r"\w+", text) and text.upper() != "NULL":
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def array(values: Iterable[object]) -> str:
    return "{" + ",".join(map(array_element, values)) + "}"


def constant(value: object) -> Code:
    if isinstance(value, Variable):
        return literal(value.value)
    if isinstance(value, list | tuple):
        return literal(array(value))
    if value is None or isinstance(value, bool):
        return Code("NULL" if value is None else str(value).lower())
    return Code(value) if isinstance(value, int | float) else literal(str(value))


def listed(parts: Iterable[Code]) -> Code:
    return Code(", ".join(parts))


def options(**given: object) -> Options:
    """Those that are None are left out."""
    return Options((name, value) for name, value in given.items() if value is not None)


def for_psql(value: object) -> str:
    return f":'{value.name}'" if isinstance(value, Variable) else constant(value)


def fill(
    pattern: str, parts: Mapping[str, object], write: Callable[[object], str] = constant
) -> Code:
    """Puts each part in the place of its {name}."""

    def written(part: object) -> str:
        if isinstance(part, Options):
            return "".join(f", {name} => {written(value)}" for name, value in part.items())
        return part if isinstance(part, Code) else write(part)

    return Code(dedent(pattern).strip().format_map({k: written(v) for k, v in parts.items()}))
