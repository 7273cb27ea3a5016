"""Model processes: where the server runs a model's code, and parses what may be large.

A task is a top-level function of a `TaskContext` and its own arguments. It is pickled to a process,
over a private socket. It returns only Overnight's own types, so the server imports no model.
"""
