"""The compiled part of the search: moves, their costs, and ejection."""
