"""The writes in a job's life, from its submission to its pruning."""
