"""Steers the kernel: what to try next, for how long, and how hot."""
