"""The public paper and the user's own: which runs each holds, and when it is built again."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.archive.safekeeping.usage import gate
from dysgrade.errors import UserError
from dysgrade.evaluation.index import prediction_files
from dysgrade.paper import stamp
from dysgrade.studies.loading import PUBLIC_RUNS

PUBLIC, PRIVATE = Path("paper"), Path("paper", "private")


def update_papers[Run](
    out: Path,
    score: Callable[[Path, Path], Run],
    typeset: Callable[[Path, Sequence[Run]], None],
    force: bool,
    chosen: Sequence[str] | None = None,
) -> Path | None:
    """The user's own PDF or else the public one, built if outdated; None if no run has finished.

    `score` takes a run's results and its frozen file, and `typeset` fills an empty folder.
    `chosen` replaces the earlier choice of runs for the user's paper.
    """
    require_finished(out, chosen or ())
    chosen = _still_chosen(out) if chosen is None else sorted(set(chosen))
    score, code = cache(score), (update_papers, score, typeset)
    papers, pdf = editions(out, chosen), None
    for edition, names in papers.items():
        folder, private = out / edition, edition == PRIVATE
        if not names:
            stamp.withdraw(folder)
            continue
        results, frozen = zip(*(files_of(out, name) for name in names), strict=True)
        choice = chosen if private else []
        # It covers summary.json, so that one that was edited or lost is written again.
        key = partial(stamp.inputs_key, results, frozen, *code)
        if force or not stamp.is_current(folder, key()) or stamp.chosen_runs(folder) != choice:
            with gate(out / "stores"), TemporaryDirectory() as draft:
                runs = list(map(score, results, frozen, strict=True))
                built_from = key()
                typeset(Path(draft), runs)
                if private:
                    stamp.check_folder(folder, files := stamp.digests_in(Path(draft)))
                    ignore_in_git(folder, [*files, stamp.STAMP])
                stamp.publish(Path(draft), folder, built_from, choice)
        elif private:
            ignore_in_git(folder, stamp.written(folder))
        pdf = folder / stamp.PDF
    if unchosen := [n for n in finished_runs(out) if not any(n in own for own in papers.values())]:
        print(
            f"  Your paper leaves out {', '.join(unchosen)}. `dysgrade paper` takes all your runs."
        )
        for name in unchosen:  # each still gets its summary
            score(*files_of(out, name))
    return pdf


def editions(out: Path, chosen: Sequence[str] | None = None) -> dict[Path, list[str]]:
    """The runs of each paper, by its folder. Unless they choose, users get only their own."""
    runs = finished_runs(out)
    own = _still_chosen(out) if chosen is None else list(chosen)
    return {
        PUBLIC: [name for name in runs if name in PUBLIC_RUNS],
        PRIVATE: own or [name for name in runs if name not in PUBLIC_RUNS],
    }


def files_of(out: Path, run: str) -> tuple[Path, Path]:
    """A run's results and its frozen file."""
    return out / "results" / run, out / "frozen" / f"{run}.json"


def finished_runs(out: Path) -> list[str]:
    described = sorted(path.parent for path in out.glob("results/[!.]*/corpus.json"))
    return [r.name for r in described if prediction_files(r) or prediction_files(r / "network")]


def require_finished(out: Path, names: Sequence[str]) -> None:
    runs = finished_runs(out)
    if missing := [name for name in names if name not in runs]:
        known = f" These have: {', '.join(runs)}." if runs else ""
        raise UserError(f"No run '{missing[0]}' has finished stage 6 in {out / 'results'}.{known}")


def _still_chosen(out: Path) -> list[str]:
    runs = finished_runs(out)
    return [name for name in stamp.chosen_runs(out / PRIVATE) if name in runs]
