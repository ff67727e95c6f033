"""The names that refer to this package's own player and evaluator."""

CHAMPION_NAME = "champion"
HEURISTIC_EVALUATOR_NAME = "heuristic"
