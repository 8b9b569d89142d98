"""Show how far long work has come: a bar on a terminal, and plain lines in a log."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

BAR_AFTER_S = 1
LINE_EVERY_S = 20


def progress[T](items: Iterable[T], title: str, total: int, unit: str) -> Iterator[T]:
    """The items, counted as each is finished with. `unit` is a plural, such as "speakers"."""
    with meter(title, total, unit) as reach:
        for done, item in enumerate(items, 1):
            yield item
            reach(done)


@contextmanager
def meter(title: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """A function to call with the amount done so far. Quick work shows nothing."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=f"  {title}", total=total, unit=f" {unit}", delay=BAR_AFTER_S) as bar:
            yield lambda done: bar.update(done - bar.n)
    else:
        yield _lines(title, total, unit)


def _lines(title: str, total: int, unit: str) -> Callable[[int], None]:
    began, shown_at, shown = monotonic(), monotonic(), 0

    def reach(done: int) -> None:
        nonlocal shown_at, shown
        now = monotonic()
        if done > shown and (now - shown_at >= LINE_EVERY_S or (shown and done == total)):
            spent, left = now - began, (now - began) * (total - done) / done
            time = f"{_clock(left)} left" if done < total else f"in {_clock(spent)}"
            print(f"  {title}: {done} of {total} {unit}, {time}", file=sys.stderr, flush=True)
            shown_at, shown = now, done

    return reach


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
