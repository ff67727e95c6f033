"""Evaluation of bots: the game runner, matches, tournaments, the gauntlet, statistics and workers."""
