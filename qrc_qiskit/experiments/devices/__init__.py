"""A job on a device: its plan, its submission and its collection."""
