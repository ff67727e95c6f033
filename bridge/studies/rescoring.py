"""Scores games that were played by side-out rules again, with a point for every rally.

Under both rules the winner of a rally serves next, so bots that ignore the score play the same rallies. A game with a
point for every rally ends no later than the side-out game to the same score.
"""

from dataclasses import replace

from bridge.core.events import LEFT
from bridge.evaluation.game_result import WINNING_LEAD, GameResult, ScoreChange
from bridge.studies.sweeps import SweepResult


def rescore_game(game: GameResult) -> GameResult:
    """Return the game that the rallies of `game` give under the default rules."""
    points: list[ScoreChange] = []
    left_score = right_score = 0
    is_decided = False
    for point, rally in zip(game.points, game.rallies, strict=True):
        left_score += rally.winner == LEFT
        right_score += rally.winner != LEFT
        points.append(ScoreChange(point.frame, left_score, right_score))
        is_decided = max(left_score, right_score) >= game.target and abs(left_score - right_score) >= WINNING_LEAD
        if is_decided:
            break
    rally_count = len(points)
    changes = {"points": points, "rallies": game.rallies[:rally_count], "rally_hashes": game.rally_hashes[:rally_count]}
    termination = {"outcome": "finished", "forfeiting_side": None, "frames": points[-1].frame} if is_decided else {}
    return game.model_copy(update={**changes, **termination, "rules": None, "final_score": None})


def rescore_tests(results: SweepResult) -> SweepResult:
    """Return `results` with `rescore_game` applied to the games of each trial's first test."""
    evaluations = {
        condition: [
            trial.model_copy(update={"test": replace(trial.test, games=list(map(rescore_game, trial.test.games)))})
            if trial.test
            else trial
            for trial in trials
        ]
        for condition, trials in results.evaluations.items()
    }
    return SweepResult(results.folder, evaluations)
