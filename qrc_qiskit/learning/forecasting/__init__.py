"""Forecasts of several steps, with their shrinking and their intervals."""
