"""Questions about batches and jobs. Nothing here writes."""
