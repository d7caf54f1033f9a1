"""Python's spelling of the library's fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from keyword import iskeyword


def keyword_of(field: str) -> str:
    return field.replace("-", "_") + ("_" if iskeyword(field) else "")


def spell(text: str) -> str:
    """The library names a field in backticks."""
    return re.sub(r"`([a-z][a-z0-9-]*)`", lambda found: f"`{keyword_of(found[1])}`", text)


@contextmanager
def spelled_errors(files: Mapping[str, str]) -> Iterator[None]:
    """Respells the library's errors. One that starts with a name in `files` gets the keyword that gave that file."""
    try:
        yield
    except (ValueError, RuntimeError) as error:
        text = str(error)
        blamed = [keyword for name, keyword in files.items() if text.startswith((name + ":", name + ","))]
        error.args = ((f"`{blamed[0]}`: " if blamed else "") + spell(text),)
        raise
