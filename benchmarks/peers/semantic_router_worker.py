"""semantic-router's IndexedRouter, with fp32 ONNX MiniLM through its encoder hook."""

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from semantic_router.encoders.base import AsymmetricDenseMixin
from tokenizers import Tokenizer

from benchmarks.peers.protocol import Definition, K, Search, cached_vectors, description, serve

MODEL, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx", revision=REVISION))
tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json", revision=REVISION))
tokenizer.no_padding()
tokenizer.enable_truncation(256)  # as sentence-transformers does


def encode(texts: list[str]) -> list[np.ndarray]:
    """One text a pass, so that no time goes on padding."""
    vectors = []
    for encoding in tokenizer.encode_batch(texts):
        ids = np.array([encoding.ids])
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0)
        vectors.append(pooled / np.linalg.norm(pooled))
    return vectors


class MiniLM(DenseEncoder, AsymmetricDenseMixin):
    def encode_queries(self, docs):
        return encode(docs)

    def encode_documents(self, docs):
        return list(cached_vectors(docs, encode))  # its local index can't be saved


def utterance(tool: Definition) -> str:
    parameters = tool["inputSchema"].get("properties", {})
    about = (f"{name} {schema.get('description', '')}" for name, schema in parameters.items())
    return " ".join([f"{tool['name']}:", description(tool), *about])


def index(tools: list[Definition]) -> Search:
    routes = [Route(name=tool["name"], utterances=[utterance(tool)]) for tool in tools]
    router = IndexedRouter(encoder=MiniLM(name=MODEL), routes=routes, top_k=K)
    return lambda request: [(hit.name, hit.confidence) for hit in router(request, limit=K)]


serve(index)
