"""Which job runs next, for how long, and on how many slots."""
