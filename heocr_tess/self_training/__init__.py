"""Self-training: a model learns a book from its own surest readings of it."""
