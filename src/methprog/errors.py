"""The exceptions that methprog raises deliberately, and helpers for their messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MAX_DISPLAYED_PROBLEMS = 25
MAX_DISPLAYED_CHOICES = 12


class InputError(Exception):
    """One or more errors in the user's input, listed in `problems`. It is displayed without a traceback."""

    def __init__(self, *problems: str) -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = self.problems[:MAX_DISPLAYED_PROBLEMS]
        if omitted_count := len(self.problems) - len(lines):
            lines.append(f"... and {omitted_count} more problems")
        super().__init__("\n".join(lines))


class NotEstimableError(Exception):
    """The data cannot support a statistic or a model. This is a result; the message is its reason."""


def raise_problems(problems: Iterable[str]) -> None:
    """Raise one InputError with all of `problems`, if there are any."""
    if messages := list(problems):
        raise InputError(*messages)


@contextmanager
def collect_problems(problems: list[str]) -> Iterator[None]:
    """Catch an InputError in the block, and append its messages to `problems`."""
    try:
        yield
    except InputError as error:
        problems.extend(error.problems)


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that names the choice closest to `word` or, if none is close, lists the first `choices`."""
    candidates = list(choices)
    if close_matches := get_close_matches(word.lower(), candidates, n=1):
        return f"Did you mean {close_matches[0]!r}?"
    return f"Choose from: {format_items(candidates, MAX_DISPLAYED_CHOICES)}."


def format_items(items: Iterable[object], limit: int = 5) -> str:
    """Join the first `limit` of `items` with commas, followed by the count of the others."""
    names = [str(item) for item in items]
    suffix = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + suffix
