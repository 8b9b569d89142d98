import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import soundfile

from dysgrade.corpora.published import download
from dysgrade.corpora.published.download import (
    MINSK,
    SPEECHOCEAN,
    SPEECHOCEAN_RATINGS,
    fetch_corpus,
)
from dysgrade.errors import UserError

SMALL = {"table.csv": b"id\n", "ALS/1.wav": b"one", "HC/2.wav": b"two"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.refusals:
            status, wait = self.server.refusals.pop()
            self.send_response(status)
            if wait:
                self.send_header("Retry-After", wait)
            self.end_headers()
            return
        content = self.server.files.get(self.path[1:])
        self.send_response(404 if content is None else 200)
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.refusals = {}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def small(server, monkeypatch):
    digests = {file: download.checksum(file, content) for file, content in SMALL.items()}
    monkeypatch.setattr(download, "checksums", lambda name: digests)
    server.files = {f"{MINSK}/{file}": content for file, content in SMALL.items()}
    return server


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize(("served", "message"), [(None, "404"), (b"tw", "checksum")])
def test_a_failure_leaves_no_corpus_and_a_rerun_resumes(small, tmp_path, served, message):
    small.files[f"{MINSK}/HC/2.wav"] = served
    with pytest.raises(UserError, match=message):
        fetch_corpus("minsk", tmp_path / "c", small.url)
    assert not (tmp_path / "c").exists()
    small.files[f"{MINSK}/HC/2.wav"], small.asked = b"two", []
    for _ in range(2):
        fetch_corpus("minsk", tmp_path / "c", small.url)
    assert small.asked == [f"/{MINSK}/HC/2.wav"]
    assert contents(tmp_path / "c") == SMALL


@pytest.fixture
def waits(monkeypatch):
    waited = []
    clock = SimpleNamespace(sleep=waited.append, time=lambda: 0)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return waited


def test_a_busy_server_gets_the_wait_that_it_asks_for(small, tmp_path, waits, capsys):
    small.refusals = [(429, "7"), (503, "Thu, 01 Jan 1970 00:01:00 GMT")]
    fetch_corpus("minsk", tmp_path / "c", small.url)
    assert sorted(waits) == [7, 60]
    assert "a wait of 7 s" in capsys.readouterr().err
    assert contents(tmp_path / "c") == SMALL


@pytest.mark.parametrize(
    ("wait", "message", "expected"), [("", "429", {2, 4, 8, 16, 32}), ("3600", "60 minutes", set())]
)
def test_a_server_that_stays_busy_is_left_alone(small, tmp_path, waits, wait, message, expected):
    small.refusals = [(429, wait)] * 100
    with pytest.raises(UserError, match=message):
        fetch_corpus("minsk", tmp_path / "c", small.url)
    assert set(waits) == expected


def test_another_folder_is_left_alone(small, tmp_path):
    (tmp_path / "c").mkdir()
    (tmp_path / "c/table.csv").write_text("mine")
    with pytest.raises(UserError, match="exists and differs"):
        fetch_corpus("minsk", tmp_path / "c", small.url)
    assert contents(tmp_path / "c") == {"table.csv": b"mine"}


def test_the_size_limit(small, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "LARGEST_FILE_MB", 0)
    with pytest.raises(UserError, match="over 0 MB"):
        fetch_corpus("minsk", tmp_path / "c", small.url)


def test_minsk_is_rebuilt(server, real_data, tmp_path):
    published = contents(real_data / "minsk2020")
    server.files = {f"{MINSK}/{file}": content for file, content in published.items()}
    fetch_corpus("minsk", tmp_path / "c", server.url)
    assert contents(tmp_path / "c") == published


def test_speechocean_is_rebuilt_from_its_owners_layout(server, real_data, tmp_path, monkeypatch):
    copy = real_data / "speechocean"
    child = {"spk2age": "0001 6", "spk2gender": "0001 m", "utt2spk": "9 0001", "text": "9 HI"}
    for name, line in child.items():
        lines = [line, *reversed((copy / name).read_text().splitlines())]
        text = "".join(line.replace(" ", "\t", 1) + "\n" for line in lines)
        server.files[f"{SPEECHOCEAN}/train/{name}"] = text.encode()
    server.files[f"{SPEECHOCEAN_RATINGS}/dev/utt2score"] = "".join(
        f"{utterance}\t{json.dumps({'accuracy': [10, 0, float(score), 0, 10]})}\n"
        for utterance, score in map(str.split, (copy / "utt2score").read_text().splitlines())
    ).encode()
    sample = sorted(copy.glob("audio/*/*.flac"))[::67]
    for file in sample:
        wave = io.BytesIO()
        soundfile.write(wave, *soundfile.read(file, dtype="int16"), format="WAV")
        server.files[f"{SPEECHOCEAN}/WAVE/SPEAKER{file.parent.name}/{file.stem}.WAV"] = (
            wave.getvalue()
        )
    digests = download.checksums("speechocean")
    assert sum(file.endswith(".flac") for file in digests) == 1340
    kept = {f: digest for f, digest in digests.items() if "/" not in f or copy / f in sample}
    monkeypatch.setattr(download, "checksums", lambda name: kept)

    fetch_corpus("speechocean", tmp_path / "c", server.url)
    assert "spk2site" in kept
    (tmp_path / "c/spk2site").unlink()  # as version 0.1 built it
    fetch_corpus("speechocean", tmp_path / "c", server.url)
    for file in kept:
        read = (
            (lambda p: soundfile.read(p)[0].tobytes())
            if "/" in file
            else (lambda p: p.read_bytes())
        )
        assert read(tmp_path / "c" / file) == read(copy / file)
