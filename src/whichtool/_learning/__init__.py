"""Labelled requests to a head, thresholds or a tuned encoder. Training code is imported late."""
