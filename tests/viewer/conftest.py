import socket
import threading
from contextlib import ExitStack

import httpx2
import pytest
import uvicorn

from tests.tools import program
from topolink.samples import sample
from topolink.sources import images
from topolink_viewer.app import create_app


@pytest.fixture(scope="session")
def start_viewer():
    """Starts a real viewer on loopback for a transmitter's address, and returns its URL."""
    with ExitStack() as stack:

        def start(transmitter):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(create_app(transmitter), log_config=None))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


@pytest.fixture(scope="session")
def viewer(start_viewer, services):
    return start_viewer(services.transmitter)


@pytest.fixture
def http(viewer):
    with httpx2.Client(base_url=viewer, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / "photo.png"
    images.save(sample(height=96, width=144), path)
    return path


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = program("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser, viewer):
    """Opens a tab. The test fails if a script throws, or if anything is asked of another host."""
    faults, contexts = [], []

    def open_(**options):
        contexts.append(browser.new_context(base_url=viewer, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(open_page):
    return open_page(viewport={"width": 1440, "height": 900})
