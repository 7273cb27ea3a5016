"""Model processes: where the server runs a model's code, and parses what may be large.

A task is a top-level function of a `TaskContext` and its own arguments. It is pickled to a process,
over a private socket. Its result comes back packed as the type that it declares, so the server
imports no model.
"""
