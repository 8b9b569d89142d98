import sys

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.progress import progress


def test_a_log_gets_a_few_plain_lines(monkeypatch, capsys):
    seconds = 0
    monkeypatch.setattr("dysgrade.progress.monotonic", lambda: seconds)
    for _ in progress(range(5), "tracks", 5, "speakers"):
        seconds += 10
    assert capsys.readouterr().err == (
        "  tracks: 2 of 5 speakers, 0:00:30 left\n"
        "  tracks: 4 of 5 speakers, 0:00:10 left\n"
        "  tracks: 5 of 5 speakers, in 0:00:50\n"
    )


def test_jobs_draw_a_bar_only_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr("dysgrade.progress.BAR_AFTER_S", 0)
    monkeypatch.setattr("dysgrade.progress.LINE_EVERY_S", 0)
    run_jobs(pow, [(2, 3)], Workers(1), "powers")
    assert capsys.readouterr().err.startswith("  powers: 1 of 1 jobs, in ")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run_jobs(pow, [(2, 3)], Workers(1), "powers")
    assert "\r  powers: 100%" in capsys.readouterr().err
