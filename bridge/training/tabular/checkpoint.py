"""The checkpoint of the write-back loop, and the table of points that is derived from it."""

from itertools import pairwise, takewhile
from typing import Any

from pydantic import BaseModel

from bridge.core.runs import RunDirectory, StoredModel
from bridge.evaluation.game_result import INITIAL_SCORE, ScoreChange
from bridge.training.tabular.table import QTable

TABLE_CHECKPOINT_FILE = "learned.json"
POINTS_FILE = "points.csv"
EVALUATIONS_FILE = "evaluations.csv"
POINTS_COLUMNS = ("point", "game", "opponent", "frame", "winner", "agent_score", "opponent_score")


class PlayedGame(BaseModel):
    """One training game.

    Attributes:
        opponent: The opponent's name.
        points: The frame and the scores at the end of each rally, within this game. The agent's score is `left`.
        winners: The winner of each rally, 0 for the agent. Empty under the default rules, where `points` shows it.
        seconds: The wall time.
        frames: The number of frames.
        lost: Whether the game's updates were lost, because it stalled or hung before the learner could report them.
    """

    opponent: str
    points: list[ScoreChange]
    winners: list[int] = []
    seconds: float
    frames: int
    lost: bool = False

    @property
    def score(self) -> tuple[int, int]:
        """The agent's and the opponent's final score."""
        last_point = self.points[-1] if self.points else INITIAL_SCORE
        return last_point.left, last_point.right

    def list_point_outcomes(self) -> list[bool]:
        """Return for each rally whether the agent won it."""
        if self.winners:
            return [winner == 0 for winner in self.winners]
        return [after.left > before.left for before, after in pairwise([INITIAL_SCORE, *self.points])]


class GreedyEvaluation(BaseModel):
    """The greedy policy's `share` of the rallies, averaged over the opponents, after so many `rallies` of training."""

    rallies: int
    share: float


class Checkpoint(StoredModel):
    """The content of TABLE_CHECKPOINT_FILE. One file, so that the games and their updates are saved atomically.

    Attributes:
        table: What was learned.
        games: The training games so far.
        evaluations: With eval_interval, the greedy evaluations so far.
        diverged: Whether a value stopped being finite. `table` is then the last one that was finite.
    """

    table: QTable = QTable()
    games: list[PlayedGame] = []
    evaluations: list[GreedyEvaluation] = []
    diverged: bool = False

    @classmethod
    def migrate_from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Give each game the frame count at its last point.

        Entries of update=azar have no `generations` in format 1, so each takes its full target at its next visit.
        """
        games = [game | {"frames": ScoreChange(*game["points"][-1]).frame} for game in stored["games"]]
        return stored | {"games": games}

    @property
    def score(self) -> tuple[int, int]:
        """The agent's and the opponent's points in all games."""
        scores = [game.score for game in self.games]
        return sum(agent_score for agent_score, _ in scores), sum(opponent_score for _, opponent_score in scores)

    @property
    def rally_count(self) -> int:
        """The number of rallies in all games."""
        return sum(len(game.points) for game in self.games)

    def count_scoreless_rallies(self) -> int:
        """Return the number of rallies in the latest games in which no point was scored."""
        return sum(len(game.points) for game in takewhile(lambda game: not any(game.score), reversed(self.games)))

    @property
    def frames(self) -> int:
        """The number of frames in all games."""
        return sum(game.frames for game in self.games)

    @property
    def seconds(self) -> float:
        """The wall time of all games."""
        return sum(game.seconds for game in self.games)

    def list_point_outcomes(self) -> list[bool]:
        """Return for each point of the training whether the agent won it."""
        return [is_won for game in self.games for is_won in game.list_point_outcomes()]

    def collect_metrics(self) -> dict[str, Any]:
        """Return the training metrics that Q-learning and parameter tuning share."""
        agent_score, opponent_score = self.score
        return {
            "outcome": "diverged" if self.diverged else "trained",
            "score": f"{agent_score}:{opponent_score}",
            "games": len(self.games),
            "frames": self.frames,
            "seconds": round(self.seconds, 2),
        }


def read_checkpoint(run: RunDirectory) -> Checkpoint:
    """Return the checkpoint of `run`, or an empty one if no game has been played.

    Raises:
        InputError: The checkpoint is damaged, or is missing although games were played.
    """
    if run.has_file(TABLE_CHECKPOINT_FILE):
        return run.read(TABLE_CHECKPOINT_FILE, Checkpoint)
    if run.has_file(POINTS_FILE):
        raise run.create_corruption_error(TABLE_CHECKPOINT_FILE, "it is missing")
    return Checkpoint()


def write_points(run: RunDirectory, checkpoint: Checkpoint) -> None:
    """Write POINTS_FILE, with a row for each rally, and any EVALUATIONS_FILE. All counts start with the training."""
    if checkpoint.evaluations:
        evaluations = ((evaluation.rallies, evaluation.share) for evaluation in checkpoint.evaluations)
        run.write_csv(EVALUATIONS_FILE, ("rallies", "share"), evaluations)
    rows: list[list[object]] = []
    frame_offset = 0
    earlier_agent_score = earlier_opponent_score = 0
    for game_number, game in enumerate(checkpoint.games, start=1):
        for point, is_won in zip(game.points, game.list_point_outcomes(), strict=True):
            scores = (earlier_agent_score + point.left, earlier_opponent_score + point.right)
            winner = "agent" if is_won else "opponent"
            rows.append([len(rows) + 1, game_number, game.opponent, frame_offset + point.frame, winner, *scores])
        frame_offset += game.frames
        earlier_agent_score += game.score[0]
        earlier_opponent_score += game.score[1]
    run.write_csv(POINTS_FILE, POINTS_COLUMNS, rows)
