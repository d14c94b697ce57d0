"""Taking out what a request says not to do, which an encoder would read as a wish for it."""

import re

_ANY_NEGATOR = re.compile(r"n[o'’]?t\b|\bno\b|never|without|instead|rather|avoid", re.IGNORECASE)
# Only a negated instruction counts. "My card doesn't work" and "don't forget to" ask for something.
_PROHIBITION = re.compile(
    r"""(?: (?: ^ | (?<=[.,;:!?\n(—–]) | (?<=\s-) | \b(?:but|and|please|pls|so|just)\b ) \s*
            (?: (?:don['’]?t | do\snot | never(?:\s?mind(?:\sthe)?)?
                   | no\sneed\s(?:to|for) | avoid
                   | (?:let['’]?s\s)?not(?:\sto)?(?!\s(?:sure|only|yet))
                   | no(?=\s\w+(?:ing\b|,\s)) )
              | (?:i|we|you)\s(?:don['’]?t|do\snot)\s(?:want|need|have\sto)(?:\syou)?(?:\sto)?
              | (?:i['’]?m|i\sam)\snot\s(?:asking|trying|looking)(?:\syou)?\s(?:to|for) )
          | \b(?: without(?=\s\w+ing\b) | instead\sof | rather\sthan ) )
        \s+ (?!(?:forget|hesitate|worry|know|remember|understand|mind|care|think)\b)
        (?:(?:actually|really|ever|even)\s)?
        (?P<verb>[\w'’-]+)
        (?P<object>.*?)
        (?= [.,;:!?)](?:\s|$) | [\n—–] | \s-+\s | \s(?:but|just|only|instead)\b | $ )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(r"\b(?:it|its|them|those|these|ones?)\b", re.IGNORECASE)


def without_prohibitions(text: str) -> tuple[str, list[str]]:
    """What remains to be done, and the verbs that were ruled out."""
    if not _ANY_NEGATOR.search(text):
        return text, []
    verbs: list[str] = []

    def take_out(match: re.Match[str]) -> str:
        verbs.append(match["verb"])
        # "Don't delete the branch, just show it" is still about the branch.
        return f" {match['object']}" if _POINTS_BACK.search(text, match.end()) else " "

    return _PROHIBITION.sub(take_out, text).lstrip(" .,;:!-—–"), verbs
