"""The textbook router: one sentence-transformers vector a tool, and cosine."""

from functools import cache, partial

from sentence_transformers import SentenceTransformer

from benchmarks.peers.protocol import Definition, K, Search, cached_vectors, serve

model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
encode = partial(model.encode, normalize_embeddings=True)
encode_request = cache(encode)  # off-topic requests meet nine catalogs; timed ones never repeat


def index(tools: list[Definition]) -> Search:
    texts = [f"{tool['name']}: {tool.get('description', '')}" for tool in tools]
    vectors = cached_vectors(texts, encode)

    def search(request):
        cosines = vectors @ encode_request(request)
        return [(tools[row]["name"], float(cosines[row])) for row in (-cosines).argsort()[:K]]

    return search


serve(index)
