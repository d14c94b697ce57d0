"""ratel-ai's ToolCatalog. Arguments: the method and, to replace its default, a hub model."""

import asyncio
import sys

from ratel_ai import ExecutableTool, ToolCatalog, experimental_build_embedding_artifact

from benchmarks.peers.protocol import Definition, K, Search, cache_file, description, serve

method, *model = sys.argv[1:]
embedding = {"huggingface": model[0], "download": True} if model else None
run = asyncio.Runner().run


async def catalog_of(definitions: list[Definition]) -> ToolCatalog:
    tools = [
        ExecutableTool(
            id=tool["name"],
            name=tool["name"],
            description=description(tool),
            input_schema=tool["inputSchema"],
            output_schema=tool.get("outputSchema") or {},
            execute=lambda arguments: None,
        )
        for tool in definitions
    ]
    artifact = None
    if method == "hybrid":  # an artifact is its way to keep vectors between processes
        path = cache_file(definitions, ".rat")
        if not path.exists():
            await experimental_build_embedding_artifact(
                output=path, embedding=embedding, tools=tools
            )
        artifact = {"path": str(path)}
    catalog = ToolCatalog(
        method=method, embedding=embedding, experimental_embedding_artifact=artifact
    )
    await catalog.register(tools)
    return catalog


def index(tools: list[Definition]) -> Search:
    catalog = run(catalog_of(tools))

    def search(request):
        hybrid = method == "hybrid"
        hits = run(catalog.search_async(request, K)) if hybrid else catalog.search(request, K)
        return [(hit.tool_id, hit.score) for hit in hits]

    return search


serve(index)
