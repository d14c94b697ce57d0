"""LLMs that settle the requests a router is unsure of."""
