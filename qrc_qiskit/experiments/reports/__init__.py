"""Pages and circuit files for people to read."""
