"""One run: its shots, its analysis and its folder."""
