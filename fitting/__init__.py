"""Reproduces the weights in src/whichtool/_retrieval/data: run `python -m fitting`."""
