"""Build the two public corpora from their owners' repositories, at fixed commits."""

import hashlib
import io
import json
import ssl
import statistics
import sys
from collections.abc import Callable
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path, PurePosixPath

import requests
import soundfile
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from dysgrade.errors import UserError, some
from dysgrade.progress import progress

GITHUB = "https://raw.githubusercontent.com"
MINSK = "Mak-Sim/Minsk2020_ALS_database/4fa0cfcde7c919e1b68c99fdecd83ff9ac7334de"
SPEECHOCEAN = "jimbozhang/speechocean762/613968e3b0b789fc33936fb5eba1973176ba7d11"
# These ratings predate the release, and differ from it slightly.
SPEECHOCEAN_RATINGS = "jimbozhang/speechocean762/8f95a3dc96aadda2ad5825dcade92e322914b56a"
ADULT_AGE = 18
FIRST_LATE_ID = 7000  # speechocean's speakers form two batches, which serve as its sites
LARGEST_FILE_MB = 64
TIMEOUT_S = 60
CONNECTIONS = 4
RETRIES = 6
BACKOFF_S = 1.0  # doubled at each retry, where the server names no wait
LONGEST_WAIT_S = 900
BUSY = (429, 500, 502, 503, 504)

Get = Callable[[str], bytes]  # a repository, a commit and a path in, the file out
Build = Callable[[str], bytes]  # a path in the built corpus in, the file out


def fetch_corpus(name: str, target: Path, base_url: str = GITHUB) -> None:
    """Build a public corpus in `target`, which appears once it is whole and checked.

    An interrupted download resumes, and a corpus that only lacks its sites gains them.
    """
    builders = {"minsk": _minsk, "speechocean": _speechocean}
    if name not in builders:
        raise UserError(f"'{name}' cannot be downloaded; only {some(builders)} can.")
    expected = checksums(name)
    unfinished = target.with_name(f".{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{unfinished}.lock"), _session() as session:
        build = builders[name](partial(_get, session, base_url))
        if target.is_dir() and any(target.iterdir()):
            wrong = _wrong(target, expected)
            if wrong == ["spk2site"] and not (target / "spk2site").exists():
                _fill(target, build, {file: expected[file] for file in wrong})
            elif wrong:
                raise UserError(f"{target} exists and differs in {some(wrong)}. Move it away.")
            return
        _fill(unfinished, build, {file: expected[file] for file in _wrong(unfinished, expected)})
        unfinished.replace(target)


def checksums(name: str) -> dict[str, str]:
    lines = Path(__file__).with_name(f"checksums_{name}.txt").read_text().splitlines()
    return {file: digest for digest, file in map(str.split, lines)}


def checksum(file: str, content: bytes) -> str:
    """A hash of the bytes or, since FLAC encoders differ, of a FLAC file's rate and samples."""
    if file.endswith(".flac"):
        try:
            samples, rate = soundfile.read(io.BytesIO(content), dtype="int16")
        except soundfile.LibsndfileError:
            return "unreadable"
        content = str(rate).encode() + samples.astype("<i2").tobytes()
    return hashlib.sha256(content).hexdigest()[:32]


def _wrong(folder: Path, expected: dict[str, str]) -> list[str]:
    return [
        file
        for file, digest in expected.items()
        if not (folder / file).is_file() or checksum(file, (folder / file).read_bytes()) != digest
    ]


def _fill(folder: Path, build: Build, expected: dict[str, str]) -> None:
    def fetch(file: str) -> tuple[str, bytes]:
        try:
            content = build(file)
        except (ValueError, LookupError, TypeError, soundfile.LibsndfileError) as error:
            raise UserError(f"The source of {file} is not as published ({error}).") from None
        if checksum(file, content) != expected[file]:
            raise UserError(f"{file} does not match its checksum, and was not kept. Try again.")
        return file, content

    folder.mkdir(exist_ok=True)
    with ThreadPool(CONNECTIONS) as pool:  # unlike an executor, it lets Ctrl-C end a long wait
        fetched = pool.imap(fetch, expected)
        for file, content in progress(fetched, "downloading", len(expected), "files"):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)


class _Retry(Retry):
    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        seconds = super().get_retry_after(response)
        if seconds and seconds > LONGEST_WAIT_S:
            raise UserError(
                f"The server asks for a wait of {seconds / 60:.0f} minutes. "
                "Run it again then, to resume."
            )
        if seconds:
            sys.stderr.write(f"  The server is busy, and asks for a wait of {seconds:.0f} s.\n")
        return seconds


def _session() -> requests.Session:
    retry = _Retry(
        RETRIES,
        connect=2,
        other=0,
        status_forcelist=BUSY,
        backoff_factor=BACKOFF_S,
        raise_on_status=False,
    )
    session = requests.Session()
    session.verify = ssl.get_default_verify_paths().cafile or True  # a hospital may add its own
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _get(session: requests.Session, base_url: str, path: str) -> bytes:
    url, most = f"{base_url.rstrip('/')}/{path}", LARGEST_FILE_MB * 10**6
    try:
        with session.get(url, timeout=TIMEOUT_S, stream=True) as response:
            response.raise_for_status()
            content = b""
            for block in response.iter_content(2**20):
                if len(content := content + block) > most:
                    break
    except requests.RequestException as error:
        raise UserError(f"Cannot download {url}: {error}. Run it again to resume.") from None
    if len(content) > most:
        raise UserError(f"{url} is over {LARGEST_FILE_MB} MB, so it is not the published file.")
    return content


def _minsk(get: Get) -> Build:
    return lambda file: get(f"{MINSK}/{file}")


def _speechocean(get: Get) -> Build:
    tables = cache(partial(_speechocean_tables, get))

    def build(file: str) -> bytes:
        if not file.endswith(".flac"):
            return "".join(f"{k} {v}\n" for k, v in sorted(tables()[file].items())).encode()
        path = PurePosixPath(file)
        wave = get(f"{SPEECHOCEAN}/WAVE/SPEAKER{path.parent.name}/{path.stem}.WAV")
        flac = io.BytesIO()
        soundfile.write(flac, *soundfile.read(io.BytesIO(wave), dtype="int16"), format="FLAC")
        return flac.getvalue()

    return build


def _speechocean_tables(get: Get) -> dict[str, dict[str, object]]:
    """The Kaldi files of the adults in train/, with the median of five accuracy ratings."""

    def pairs(path: str) -> dict[str, str]:
        return dict(
            line.strip().split(maxsplit=1) for line in get(path).decode().splitlines() if line
        )

    ages, sexes, owners, texts = (
        pairs(f"{SPEECHOCEAN}/train/{name}")
        for name in ("spk2age", "spk2gender", "utt2spk", "text")
    )
    ratings = pairs(f"{SPEECHOCEAN_RATINGS}/dev/utt2score")
    adults = [speaker for speaker, age in ages.items() if int(age) >= ADULT_AGE]
    owners = {utterance: speaker for utterance, speaker in owners.items() if speaker in adults}
    scores = {u: float(statistics.median(json.loads(ratings[u])["accuracy"])) for u in owners}
    return {
        "wav.scp": {u: f"audio/{speaker}/{u}.flac" for u, speaker in owners.items()},
        "utt2spk": dict(owners),
        "text": {u: texts[u] for u in owners},
        "utt2score": dict(scores),
        "spk2age": {speaker: ages[speaker] for speaker in adults},
        "spk2gender": {speaker: sexes[speaker] for speaker in adults},
        "spk2site": {s: "early" if int(s) < FIRST_LATE_ID else "late" for s in adults},
        "spk2score": {
            speaker: round(statistics.fmean(scores[u] for u in owners if owners[u] == speaker), 2)
            for speaker in adults
        },
    }
