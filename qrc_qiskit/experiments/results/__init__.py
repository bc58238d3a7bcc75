"""Typed results, and the sentences and tables that state them."""
