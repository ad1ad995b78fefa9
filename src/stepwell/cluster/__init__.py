"""Runs on Temporal: a workflow takes a run's turns, and workers run its bodies."""
