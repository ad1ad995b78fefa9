"""Wires `cluster` into a workspace that names a Temporal server. No other workspace loads this."""
