"""Files in and out: reading problems, naming their jobs, and writing results."""
