"""The Kubernetes operator: a `Solver` becomes a Deployment of workers, which KEDA may scale."""
