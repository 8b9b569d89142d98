"""results/benchmarks.json, and the tables of docs/speed.md that are written from it."""

import platform
import re
from pathlib import Path

import torch

from dysgrade.archive.files import read_json, write_bytes, write_json
from dysgrade.archive.parallel import Workers

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = ROOT / "results" / "benchmarks.json", ROOT / "docs" / "speed.md"


def record(section, name, figures):
    """Returns all of the section's entries, the earlier ones included."""
    recorded = read_json(RESULTS) if RESULTS.is_file() else {}
    recorded.setdefault(section, {})[name] = {**figures, "machine": machine()}
    if section == "cases":  # the ratios differ by processor, so each kind keeps its own
        recorded.setdefault("processors", {}).setdefault(machine(), {})[name] = figures["ratio"]
    write_json(RESULTS, recorded, digits=4)
    return recorded[section]


def ratios_by_processor():
    return read_json(RESULTS)["processors"]


def write_table(section, header, rows):
    start, end = f"<!-- benchmarks.json: {section} -->", "<!-- end -->"
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows)]
    table = "\n".join([start, *lines, end])
    write_bytes(PAGE, re.sub(f"(?s){start}.*?{end}", lambda _: table, PAGE.read_text()).encode())


def machine():
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    vectors = torch.backends.cpu.get_cpu_capability()
    return f"{Workers().local_count()} {platform.machine()} cores, {vectors}"
