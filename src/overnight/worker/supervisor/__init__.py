"""The worker's main process. It holds the leases, and never imports a model."""
