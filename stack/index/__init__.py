"""Embedding, indexing and search."""
