"""Job files, their data, and all that is decided before a shot is taken."""
