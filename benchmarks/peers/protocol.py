"""The worker's side of the protocol: one JSON job a line in, one JSON reply a line out.

A job is {"tools": [MCP definitions], "requests": [text]}. Its reply has, for each request, `names`
(the best tools), `scores` (the best one's, if there is one) and `seconds`; and then `index_seconds`
and `peak_mb`. This file runs in every peer's environment, so it must not import whichtool.
"""

import hashlib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

K = 5

Definition = dict[str, Any]
Search = Callable[[str], list[tuple[str, float | None]]]  # a request's best names, with scores


def serve(index: Callable[[list[Definition]], Search]) -> None:
    for line in sys.stdin:
        job = json.loads(line)
        start = perf_counter()
        search = index(job["tools"])
        reply = {"index_seconds": perf_counter() - start, "names": [], "scores": [], "seconds": []}
        for request in job["requests"]:
            start = perf_counter()
            hits = search(request)
            reply["seconds"].append(perf_counter() - start)
            reply["names"].append([name for name, _ in hits])
            reply["scores"].append(hits[0][1] if hits else None)
        print(json.dumps({**reply, "peak_mb": peak_mb(os.getpid())}), flush=True)


def peak_mb(pid: int) -> float:
    """From /proc, since getrusage would count the peak of the process that started us."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def description(tool: Definition) -> str:
    """With the server's name, for which no peer has a field."""
    return ": ".join(filter(None, [tool.get("server"), tool.get("description")]))


def cache_file(content: object, suffix: str) -> Path:
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    return Path(os.environ["WORKER_CACHE"], digest + suffix)


def cached_vectors(texts: list[str], encode: Callable[[list[str]], Any]) -> Any:
    import numpy as np

    path = cache_file(texts, ".npy")
    if not path.exists():
        np.save(path, encode(texts))
    return np.load(path)
