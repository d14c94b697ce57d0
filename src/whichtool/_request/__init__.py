"""Requests as people write them, reduced to what they ask for. Text in, text out."""
