"""The built site in a browser, served on this machine alone. As a program, saves a screenshot of every page."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Route, ViewportSize, sync_playwright

from tools.notebooks import ROOT

SITE = ROOT / "_docs"
DESKTOP = ViewportSize(width=1280, height=800)
PHONE = ViewportSize(width=390, height=844)
FIREFOX_SETTINGS = {
    "browser.dom.window.dump.enabled": True,  # lets a page print
    "network.dns.disabled": True,  # with the next, keeps Firefox from calling home
    "network.proxy.type": 0,
}
FIREFOX_PATIENCE = 120  # seconds


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def built_pages() -> list[str]:
    pages = (path.relative_to(SITE) for path in SITE.rglob("*.html"))
    return sorted(page.as_posix() for page in pages if page.parts[0] != "site_libs")


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Serve a folder on the loopback interface, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise RuntimeError("Found no `chromium` on the path. Install it, or set CHROMIUM to Chrome's program.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def visit(browser: Browser, origin: str, path: str, size: ViewportSize = DESKTOP) -> Iterator[tuple[Page, list[str]]]:
    """Open a page. The list collects its errors, and its requests to other hosts, which are never sent."""
    faults: list[str] = []

    def refuse(route: Route) -> None:
        faults.append(f"request to another host: {route.request.url}")
        route.abort()

    with browser.new_context(viewport=size, service_workers="block") as context:
        context.route(lambda url: not url.startswith(origin), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.on("console", lambda line: faults.append(f"{line.text} {line.location}") if line.type == "error" else None)
        page.goto(origin + path)
        page.wait_for_function("[...document.querySelectorAll('.plotly-figure')].every(f => f.querySelector('svg'))")
        yield page, faults


def evaluate_in_firefox(path: str, function: str) -> Any:
    """What an async JavaScript function makes of a page's document. Playwright cannot drive a stock Firefox."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        raise RuntimeError("Found no `firefox` or `firefox-esr` on the path. Install it.")
    report = (
        f"({function})(frames[0].document).catch(String).then(found => dump(`found ${{JSON.stringify(found)}}\\n`))"
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, serve(folder := Path(name)) as origin:
        (folder / "site").symlink_to(SITE)
        (folder / "index.html").write_text(
            f'<iframe src="site/{path}"></iframe><script>onload = () => {report}</script>'
        )
        settings = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in FIREFOX_SETTINGS.items())
        (folder / "user.js").write_text("".join(settings))
        command = [program, "--headless", "--no-remote", "--profile", name, origin]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as firefox:
            watchdog = threading.Timer(FIREFOX_PATIENCE, firefox.kill)
            watchdog.start()
            answer = next((line for line in firefox.stdout if line.startswith("found ")), None)
            watchdog.cancel()
            firefox.terminate()
    if answer is None:
        raise RuntimeError(f"Firefox gave no answer on {path}.")
    return json.loads(answer.removeprefix("found "))


def save_screenshots(folder: Path, paths: list[str]) -> None:
    with serve(SITE) as origin, chromium() as browser:
        for path in paths:
            for name, size in ("desktop", DESKTOP), ("phone", PHONE):
                with visit(browser, origin, path, size) as (page, _):
                    page.screenshot(path=(folder / name / path).with_suffix(".png"), full_page=True)


if __name__ == "__main__":
    save_screenshots(Path(sys.argv[1]), sys.argv[2:] or built_pages())
