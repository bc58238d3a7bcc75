"""Features from measurements, and the functions that are fitted to them."""
