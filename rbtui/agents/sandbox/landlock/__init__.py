"""Confinement without user namespaces: Landlock for files, seccomp for all else."""
