"""A request and tools to a ranking with probabilities, without any labels from the user."""
