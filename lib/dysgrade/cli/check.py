"""`dysgrade check`: what a run would make of a corpus."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from dysgrade.cli.options import user_path

SUMMARY = "show what a corpus holds, and what would be excluded and why"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=user_path)
    parser.add_argument("--study", help="read it as this study does (default: by its layout)")


def main(options: Namespace) -> None:
    import tempfile

    from dysgrade.archive.memo import Memo
    from dysgrade.archive.parallel import Workers
    from dysgrade.corpora import finding
    from dysgrade.corpora.labels import resolve_labels, select_speech
    from dysgrade.stages.common.speakers import group_of
    from dysgrade.stages.driver.survey import check_classes, survey
    from dysgrade.studies.loading import load_study

    study = load_study(options.study) if options.study else None
    source = study.corpus if study else finding.recognise_layout(options.path)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = finding.read_corpus(source, options.path, Path(scratch, "unpacked"))
        if study:
            corpus = resolve_labels(select_speech(corpus, study.speech), study.labels)
        found = survey(corpus, Memo(Path(scratch, "files.json")), Workers())
    manifest, speakers = found.manifest, found.speakers
    print(
        f"{source.reader}: {len(manifest)} usable recordings ({manifest.duration.sum() / 60:.1f} "
        f"min) of {len(speakers)} speakers, {int((manifest.text != '').sum())} of them prompted"
    )
    for group, members in speakers.groupby(group_of(speakers)):
        print(f"  {group}: {len(members)} speakers, {members.recordings.sum()} recordings")
    if scored := speakers.score.count():
        print(f"  {scored} speakers have a score")
    print(*corpus.notes, f"{len(found.exclusions)} would be excluded", sep="\n")
    for row in found.exclusions.itertuples():
        print(f"  {row.path}: {row.reason}")
    if study:
        check_classes(speakers, corpus.classes)
