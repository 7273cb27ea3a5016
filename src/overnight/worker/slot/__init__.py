"""The two processes of a slot: the reaper, and its child that runs the model."""
