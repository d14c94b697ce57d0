"""Leaning on earlier turns as far as the last one fails to stand alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whichtool._arrays import Floats, Ints, logit, sigmoid, softmax
from whichtool._messages import Turn
from whichtool._retrieval.query import Query
from whichtool._retrieval.scoring import Estimate, chances
from whichtool._retrieval.weights import Weights

MAX_EARLIER_TURNS = 10
_DECAYS = np.array([[0.5], [0.85]], np.float32)  # a turn's weight against the next one's
_FLOOR = 8.0  # a tool this far behind a turn's best is as good as unmentioned
_CONTINUES = re.compile(r"\W*(?:and|also|what about|how about|same|again|no|yes|yeah)\b", re.I)
_POINTS_BACK = re.compile(r"\b(?:it|that|them|those|ones?|too|again|instead|another|same)\b", re.I)


class Reading(NamedTuple):
    """One turn, routed as if it were all there was."""

    text: str
    query: Query
    estimate: Estimate


class Context(NamedTuple):
    """What a conversation says of each tool that any turn suggested."""

    rows: Ints
    last: Floats  # the last turn's score, then its probability, for each tool
    earlier: Floats  # the same from earlier turns, summed by speaker and decay
    signs: Floats  # of whether the last turn stands alone


def split_conversation(turns: Sequence[Turn]) -> tuple[str, list[tuple[bool, str]]]:
    """The user's last words, and the turns before them, latest first, as (is the user's, text).

    System prompts and tool results are left out: they are not what anyone asked for.
    """
    spoken = [
        (turn.role == "user", " ".join([*turn.calls, turn.text]) if turn.calls else turn.text)
        for turn in reversed(turns)
        if turn.role in ("user", "assistant") and (turn.calls or turn.text.strip())
    ]
    last = next((i for i, (is_user, _) in enumerate(spoken) if is_user), None)
    if last is None:
        return "", []
    return spoken[last][1], spoken[last + 1 : last + 1 + MAX_EARLIER_TURNS]


def gather(last: Reading, earlier: Sequence[tuple[bool, Reading]]) -> Context:
    estimates = [last.estimate, *(reading.estimate for _, reading in earlier)]
    rows, columns = np.unique(np.concatenate([e.rows for e in estimates]), return_inverse=True)
    turns = np.repeat(np.arange(len(estimates)), [len(e.rows) for e in estimates])
    fits = np.array([e.fit for e in estimates], np.float32)
    said = np.zeros((2, len(estimates), len(rows)), np.float32)
    leads = np.concatenate([e.scores - e.scores[0] for e in estimates])
    said[0, turns, columns] = np.maximum(leads + _FLOOR, 0)
    said[1, turns, columns] = np.concatenate([e.chances for e in estimates])

    by_user = np.array([is_user for is_user, _ in earlier])
    ages = by_user.cumsum() - by_user  # in exchanges, so that silent assistants change nothing
    recency = (_DECAYS**ages * fits[1:]).astype(np.float32)
    summed = (np.concatenate([recency * by_user, recency * ~by_user]) @ said[:, 1:]).reshape(8, -1)

    topic = summed[4] + summed[6]
    is_user, before = earlier[0]
    signs = [
        1.0,
        *logit(np.array([last.estimate.fit, last.estimate.chances[0]])),
        last.query.small_talk,
        last.query.go_ahead,
        np.log(len(last.query.terms)),
        _CONTINUES.match(last.text) is not None,
        _POINTS_BACK.search(last.text) is not None,
        not is_user and "?" in before.text[-200:],
        said[0, 0, topic.argmax()] / _FLOOR,
        min(1.0, topic.max()),
        fits[1:].max(),
    ]
    return Context(rows, said[:, 0], summed, np.array(signs, np.float32))


def estimate_in_context(context: Context, weights: Weights) -> tuple[Estimate, float]:
    """The conversation's candidates, and how far (0 to 1) they rest on its earlier turns."""
    order, scores, evidence, lean = weigh_context(context, weights.gate, weights.context)
    found = chances(evidence, weights.right_in_context, weights.fits_in_context)
    return Estimate(context.rows[order], scores, *found), lean


def weigh_context(
    context: Context, gate: Floats, mix: Floats
) -> tuple[Ints, Floats, Floats, float]:
    """The candidates' order; in that order, their scores and evidence; and the gate's opening."""
    lean = float(sigmoid(context.signs @ gate))
    scores = context.last[0] + lean * (mix @ leaned_on(context))
    order = (-scores).argsort(kind="stable")
    own = np.concatenate([logit(softmax(scores))[None], context.last, lean * context.earlier])
    shared = np.broadcast_to(np.append(context.signs[1:], lean), (len(order), len(context.signs)))
    return order, scores[order], np.concatenate([own.T[order], shared], 1, dtype=np.float32), lean


def leaned_on(context: Context) -> Floats:
    """What the gate lets in: the earlier turns, and a discount on the last."""
    return np.concatenate([context.last[:1], context.earlier])
