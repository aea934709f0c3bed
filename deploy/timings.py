"""Times the start of `topolink up`, and an upload in Chromium: python deploy/timings.py [IMAGE]."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from topolink import samples
from topolink.sources import images

STARTS, UPLOADS, PORT = 5, 9, 28000

# Resolves to the seconds from choosing a file until a picture that is not plain grey has been decoded.
WATCH = """() => { window.firstPicture = new Promise((resolve) => {
    let began;
    addEventListener("change", () => (began = performance.now()), { capture: true });
    const picture = document.getElementById("received");
    picture.onload = () => document.getElementById("stage-note").hidden
        && picture.decode().then(() => resolve((performance.now() - began) / 1000), () => {});
}) }"""


@contextmanager
def up() -> Iterator[float]:
    """Yields the seconds until all four processes were ready."""
    command = [sys.executable, "-m", "topolink_cli", "up", f"--port={PORT}", f"--grpc-port={PORT + 1}"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            if not any(line.startswith("Ready") for line in process.stdout or ()):
                sys.exit("topolink up failed; run it to see why")
            yield time.perf_counter() - began
        finally:
            process.terminate()


def uploads(file: bytes) -> Iterator[float]:
    with up(), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for seed in range(1 + UPLOADS):
            page.goto(f"http://127.0.0.1:{PORT}/?seed={seed}", wait_until="networkidle")
            page.evaluate(WATCH)
            page.set_input_files("#file", {"name": "photo", "mimeType": "image/png", "buffer": file})
            page.wait_for_selector("#status.good")
            yield page.evaluate("firstPicture")


def starts() -> Iterator[float]:
    for _ in range(1 + STARTS):
        with up() as seconds:
            yield seconds


def show(what: str, seconds: Iterator[float]) -> None:
    _, *warm = seconds
    print(f"{what}: median {median(warm):.2f} s, from {min(warm):.2f} to {max(warm):.2f} in {len(warm)} runs")


if __name__ == "__main__":
    show("start to ready", starts())
    show(
        "upload to first picture",
        uploads(Path(sys.argv[1]).read_bytes() if sys.argv[1:] else images.encode(samples.sample())),
    )
