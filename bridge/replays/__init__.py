"""Recordings of games: writing and reading them, replaying their rallies, and reviewing lost points."""
