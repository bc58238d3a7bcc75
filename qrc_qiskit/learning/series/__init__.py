"""A series, the ways to read it, and the problems that are posed on it."""
