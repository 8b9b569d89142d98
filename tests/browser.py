"""Open and print a page in Chromium."""

import os
import shutil
import subprocess

import pytest
from pypdf import PdfReader


def chromium(folder, *arguments):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync enable-logging=stderr"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [program, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}"]
    return subprocess.run(
        [*command, *arguments], capture_output=True, text=True, check=True, timeout=120
    )


def printed(page, folder):
    target = folder / "report.pdf"
    chromium(
        folder / "profile", f"--print-to-pdf={target}", "--no-pdf-header-footer", page.as_uri()
    )
    return PdfReader(target).pages
