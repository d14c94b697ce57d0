"""Take docs/playground.png: `python docs/screenshot.py`, with playwright, Pillow and Chromium."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
CONVERSATION = [
    "Is there a bug report about the login timeout?",
    "Yes, ticket 482. The fix shipped yesterday.",
    "Great, mark it as resolved and let the team know on Slack",
]


def photograph(url: str) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(viewport={"width": 1100, "height": 400}, device_scale_factor=1.5)
        page.goto(url)
        for number, text in enumerate(CONVERSATION):
            if number:
                page.get_by_text("Add a turn").click()
            page.keyboard.type(text)
        page.keyboard.press("Enter")
        page.wait_for_selector(".candidate")
        page.mouse.move(0, 0)
        return page.screenshot(full_page=True)


def main() -> None:
    catalog = DOCS.parent / "examples" / "tools.yaml"
    command = [sys.executable, "-m", "whichtool", "serve", "--tools", catalog, "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            picture = photograph(json.loads(server.stdout.readline())["url"])
        finally:
            server.terminate()
    Image.open(io.BytesIO(picture)).quantize(256).save(DOCS / "playground.png", optimize=True)


if __name__ == "__main__":
    main()
