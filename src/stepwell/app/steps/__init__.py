"""Shows one step of a run in parts, each at a cost that does not grow with the rest of the run."""
