"""The code blocks of the README and the pages under docs/."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(
    r"(?:<!-- tested in (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE
)


def all_blocks(page):
    """(the test file that runs it or "", language, code) for each block of a page."""
    return _BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))


def blocks(page, language):
    """The code of each block in `language`. `page` is a path from the repository's root."""
    return [code for _, written_in, code in all_blocks(page) if written_in == language]
