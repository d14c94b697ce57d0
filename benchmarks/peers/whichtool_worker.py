"""whichtool as shipped, for timing only: its weights were fitted on the sets that score it."""

from benchmarks.peers.protocol import Definition, Search, serve
from whichtool import Router


def index(tools: list[Definition]) -> Search:
    router = Router(tools)
    return lambda request: [
        (each.tool.name, each.probability) for each in router.route(request).shortlist
    ]


serve(index)
