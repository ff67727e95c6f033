"""Many trainings at once: sweeps, and the rerun of the thesis."""
