"""Writes SQL in which names and values stay text, for the server and for psql alike."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from textwrap import dedent


class Code(str):
    """SQL that is safe as it stands. Any other string becomes a literal."""


@dataclass(frozen=True)
class Variable:
    """A value that we hold between statements, as psql does after \\gset."""

    name: str
    value: str
    made_by: tuple[str, ...]  # The statements that give psql the same variable.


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
    text = str(value)
    if re.fullmatch(r"\w+", text) and text.upper() != "NULL":
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def constant(value: object) -> Code:
    if isinstance(value, Code):
        return value
    if isinstance(value, Variable):
        return literal(value.value)
    if isinstance(value, list | tuple):
        return literal("{" + ",".join(map(array_element, value)) + "}")
    if value is None or isinstance(value, bool):
        return Code("NULL" if value is None else str(value).lower())
    return Code(value) if isinstance(value, int | float) else literal(str(value))


def listed(parts: Iterable[Code], separator: str = ", ") -> Code:
    return Code(separator.join(parts))


def options(**given: object) -> Code:
    """Named arguments to follow others in a call. Those that are None are left out."""
    return Code("".join(f", {k} => {constant(v)}" for k, v in given.items() if v is not None))


def fill(pattern: str, parts: Mapping[str, object], *, for_psql: bool = False) -> Code:
    """Puts each part in the place of its {name}."""

    def written(part: object) -> str:
        return f":'{part.name}'" if for_psql and isinstance(part, Variable) else constant(part)

    return Code(dedent(pattern).strip().format_map({k: written(v) for k, v in parts.items()}))
