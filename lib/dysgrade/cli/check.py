"""`dysgrade check`: what a run would make of a corpus."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.cli.options import user_path
from dysgrade.errors import UserError, some

if TYPE_CHECKING:
    from dysgrade.pipeline.start.checking import Rehearsal

SUMMARY = "show what a run would use, what it would exclude and why, and whether it would stop"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=user_path, help="a corpus, or a study that names its corpus")
    parser.add_argument(
        "--study", help="fail if this study would stop (default: report on those that fit)"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting"
    )


def main(options: Namespace) -> None:
    import tempfile

    from dysgrade.corpora import layouts
    from dysgrade.pipeline.start.checking import rehearse, usual_studies
    from dysgrade.studies.loading import load_study

    is_study = options.path.suffix.lower() == ".toml"
    if is_study and options.study:
        raise UserError(f"{options.path} is a study already. Leave out --study.")
    name = str(options.path) if is_study else options.study
    chosen = load_study(name, options.set) if name else None
    source = chosen.corpus if chosen else layouts.recognise_layout(options.path)
    path = layouts.default_location(source, Path()) if is_study else options.path
    if path is None:
        raise UserError(f"{name} names no corpus. Give both: dysgrade check PATH --study {name}")
    with tempfile.TemporaryDirectory() as scratch:
        corpus = layouts.read_corpus(source, path, Path(scratch, "unpacked"))
        usual = (load_study(fitting, options.set) for fitting in usual_studies(source, corpus))
        for study in [chosen] if chosen else usual:
            rehearsal = rehearse(study, corpus, Path(scratch))
            print(*_describe(rehearsal), sep="\n")
            if not rehearsal.refusal:
                print(f"A run of '{study.name}' would start.")
            elif chosen:
                raise UserError(rehearsal.refusal)
            else:  # the user's own study may settle it, and `assess` needs no classes
                print(f"A run of '{study.name}' would stop: {rehearsal.refusal}")


def _describe(rehearsal: Rehearsal) -> Iterator[str]:
    from pandas import DataFrame

    from dysgrade.corpora.dataset import group_of, people_of

    def counted(rows: DataFrame) -> str:
        return f"{people_of(rows).nunique()} speakers" + f", {len(rows)} visits" * ("visit" in rows)

    manifest, speakers = rehearsal.found.manifest, rehearsal.found.speakers
    heard = speakers[speakers.recordings > 0].sort_values("rank", kind="stable")
    unit = "visits" if "visit" in heard else "speakers"
    yield (
        f"{rehearsal.study.name}: {len(manifest)} usable recordings "
        f"({manifest.duration.sum() / 60:.1f} min) of {counted(heard)}"
    )
    for group, members in heard.groupby(group_of(heard), sort=False):
        yield f"  {group}: {counted(members)}, {members.recordings.sum()} recordings"
    if scored := heard.score.count():
        lowest, highest = heard.score.min(), heard.score.max()
        yield f"  {scored} {unit} have a score, from {lowest:g} to {highest:g}"
    if "visit" in speakers:
        most = speakers.visit[speakers.person == speakers.person.mode()[0]]
        yield f"  the visits of {speakers.person.mode()[0]}, in order: {some(most, 12)}"
    if (heard.site != "").any():
        for site, members in heard.groupby("site"):
            counts = (
                group_of(members).value_counts().reindex(group_of(heard).unique(), fill_value=0)
            )
            place = f"at '{site}'" if site else "with no site"
            yield f"  {unit} {place}: {', '.join(f'{g}: {n}' for g, n in counts.items())}"
    yield from rehearsal.notes
    yield f"{len(rehearsal.found.exclusions)} would be excluded"
    for row in rehearsal.found.exclusions.itertuples():
        yield f"  {row.path}: {row.reason}"
    for speakers_of_one, paths in rehearsal.shared.items():
        yield (
            f"The audit would flag duplicates: {' and '.join(speakers_of_one)} have the same audio "
            f"({some(paths)}). Give each recording to one speaker."
        )
