"""Telling whether an encoder for English can read a request at all."""

import re

_LATIN = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
_SYLLABIC = re.compile("[\u3040-\u9fff\uac00-\ud7af]")


def is_mostly_latin(text: str) -> bool:
    """False if most of what `text` says is in another script."""
    if text.isascii():
        return True
    latin = len(_LATIN.findall(text))
    # One Chinese, Japanese or Korean character says as much as about three letters.
    other = sum(map(str.isalpha, text)) - latin + 2 * len(_SYLLABIC.findall(text))
    return 2 * other <= latin or not other
