"""Imitation learning: a student is fitted to the demonstrations of a teacher, or to a recording."""
