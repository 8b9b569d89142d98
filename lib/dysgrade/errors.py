"""The one exception that the command shows without a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and the way on."""


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def ask(question: str, options: Iterable[tuple[str, str]]) -> UserError:
    """An error that lists the options that would settle a doubt, each with what it gives."""
    return UserError(
        "\n".join([question, *(f"  {option:<30}  {gives}" for option, gives in options)])
    )
