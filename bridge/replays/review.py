"""Reviews a recording: a stronger reference player takes over before each lost point, to find where it was lost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup
from bridge.core.events import LEFT
from bridge.core.players import HumanPlayer, Player, limit_job_count
from bridge.core.progress import ProgressCallback
from bridge.core.tables import TextResult
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import play_game
from bridge.evaluation.workers import get_cpu_count, order_results, run_tasks
from bridge.policies.spaces import ACTIONS, keys_to_action
from bridge.replays.rallies import ReplayedRally, replay_rallies
from bridge.replays.recordings import Recording, RecordingMetadata, get_first_frames
from bridge.sim.game_state import mirror_keys_for_side

TAKEOVER_LEADS = (8, 16, 24, 36, 50, 70, 100, 140, 200, 300)  # frames before the point, in the order of testing
ROLLOUT_COUNT = 5
MAX_ROLLOUT_FRAMES = 500
MAX_COMPARED_FRAMES = 8
MAX_REPORTED_MOMENTS = 5


class Moment(NamedTuple):
    """The latest tested frame of a lost rally from which the reference player wins the point.

    Attributes:
        frame: The frame's number in the replay viewer.
        lead: The number of frames from there to the lost point.
        saved: The fraction of the rollouts from that frame in which the reference player won the point.
        cause: How the recorded player lost the point.
        played: The recorded player's action.
        advised: The reference player's action.
    """

    frame: int
    lead: int
    saved: float
    cause: str
    played: str
    advised: str

    def describe(self, reference_name: str) -> str:
        """Return a one-line description, in which the reference player is called `reference_name`."""
        return (
            f"{self.cause}: {self.lead} frames earlier it played {self.played}; "
            f"from there {reference_name} plays {self.advised}, and saves {self.saved:.0%}"
        )


@dataclass(frozen=True)
class Review(TextResult):
    """The result of reviewing a recording.

    Attributes:
        report: The path of the replay viewer's page.
        summary: How many points were lost, and how many of them the reference player saves.
        reference_name: The name of the reference player, which was passed as `against`.
        moments: The moments with the highest `saved`, in descending order.
    """

    report: Path
    summary: str
    reference_name: str
    moments: list[Moment]

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `review --json` prints."""
        return {
            "report": str(self.report),
            "summary": self.summary,
            "moments": [moment._asdict() for moment in self.moments],
        }

    def __str__(self) -> str:
        report_url = self.report.absolute().as_uri()
        lines = [self.summary]
        for moment in self.moments:
            lines += [moment.describe(self.reference_name), f"  {report_url}#frame={moment.frame}"]
        lines.append(f"Report: {self.report}")
        return "\n".join(lines)


def analyze_lost_points(
    recording: Recording, simulator: Engine, reference_player: Player, progress_callback: ProgressCallback
) -> list[Moment | None]:
    """Return the `Moment` of each point that the recorded player lost, or None if `reference_player` cannot save it.

    `progress_callback` receives the fraction of completed games.
    """
    metadata = recording.metadata
    first_frames = get_first_frames(recording.to_game_results())
    reviewers = [
        _GameReviewer(simulator, reference_player, keys, side, metadata, first_frame)
        for keys, side, first_frame in zip(recording.games, metadata.sides, first_frames, strict=True)
    ]
    moments = reviewers[0].find_moments()  # in this process, so that the forked workers inherit the compiled code
    tasks = [reviewer.find_moments for reviewer in reviewers[1:]]
    jobs = limit_job_count([reference_player], get_cpu_count())
    for completed_count, game_moments in enumerate(order_results(run_tasks(tasks, jobs)), start=2):
        moments += game_moments
        progress_callback(completed_count / len(reviewers), f"{completed_count} of {len(reviewers)} games")
    return moments


def select_costliest_moments(moments: list[Moment | None]) -> list[Moment]:
    """Return the `MAX_REPORTED_MOMENTS` moments with the highest `saved`. Ties go to the shorter `lead`."""
    return sorted(filter(None, moments), key=lambda moment: (-moment.saved, moment.lead))[:MAX_REPORTED_MOMENTS]


@dataclass(frozen=True)
class _GameReviewer:
    """Reviews one recorded game.

    Attributes:
        simulator: The engine of the rollouts.
        reference_player: The player that takes over.
        keys: The recorded key masks, shape [frame, side].
        side: The recorded player's court.
        metadata: Has the version, the rules, and the recorded player's handicap, which the reference player gets too.
        first_frame: The number of the game's first frame in the replay viewer.
    """

    simulator: Engine
    reference_player: Player
    keys: np.ndarray
    side: int
    metadata: RecordingMetadata
    first_frame: int

    def find_moments(self) -> list[Moment | None]:
        """Return the moment, or None, for each point that the recorded player lost."""
        return [
            self._find_moment(replayed)
            for replayed in replay_rallies(self.keys, self.metadata.game_version, self.metadata.rules_setup)
            if replayed.rally and replayed.rally.winner != self.side
        ]

    def _find_moment(self, replayed: ReplayedRally) -> Moment | None:
        """Take over ever earlier, back to the opponent's last touch, until the first rollout wins the point."""
        assert replayed.rally
        opponent_touches = replayed.columns.right_touches if self.side == LEFT else replayed.columns.left_touches
        last_touch_index = int(np.flatnonzero(np.diff(opponent_touches, prepend=0) > 0).max(initial=0))
        for state_index in dict.fromkeys(max(replayed.end_index - lead, last_touch_index) for lead in TAKEOVER_LEADS):
            rollouts = self._play_rollouts(replayed, state_index)
            first_rollout = next(rollouts)
            if not self._is_point_won(first_rollout):
                continue
            win_count = 1 + sum(map(self._is_point_won, rollouts))
            takeover_frame = replayed.first_frame + state_index
            recorded_keys = self.keys[takeover_frame : replayed.first_frame + replayed.end_index + 1]
            played, advised = self._compare_actions(recorded_keys, first_rollout.key_array)
            return Moment(
                frame=self.first_frame + takeover_frame,
                lead=replayed.end_index - state_index,
                saved=win_count / ROLLOUT_COUNT,
                cause=replayed.rally.description,
                played=played,
                advised=advised,
            )
        return None

    def _play_rollouts(self, replayed: ReplayedRally, state_index: int) -> Iterator[GameResult]:
        """Yield `ROLLOUT_COUNT` rallies from a recorded state. The opponent is idle, so any return wins the point."""
        start_state = replayed.get_state(state_index)._replace(left_score=0, right_score=0)
        idle_opponent = HumanPlayer("idle")  # presses no key on the simulator
        players = (self.reference_player, idle_opponent)
        left, right = players if self.side == LEFT else players[::-1]
        rules = self.metadata.rules_setup
        for seed in range(ROLLOUT_COUNT):
            setup = GameSetup(
                left,
                right,
                points=UNLIMITED_POINTS,
                strength=self.metadata.strength,
                rules=rules.script if rules else None,
                seed=seed,
                rally_limit=MAX_ROLLOUT_FRAMES,
                record=True,
                start=start_state,
            )
            yield play_game(self.simulator, setup, stop_condition=lambda game: game.points)

    def _is_point_won(self, rollout: GameResult) -> bool:
        return bool(rollout.rallies) and rollout.rallies[0].winner == self.side

    def _compare_actions(self, recorded_keys: np.ndarray, rollout_keys: np.ndarray) -> tuple[str, str]:
        """Return the most common pair of recorded and rollout action in the first frames in which they differ."""
        action_pairs = list(zip(self._decode_actions(recorded_keys), self._decode_actions(rollout_keys), strict=False))
        differing_pairs = [(played, advised) for played, advised in action_pairs if played != advised]
        pair_counts = Counter((differing_pairs or action_pairs)[:MAX_COMPARED_FRAMES])
        return max(pair_counts, key=pair_counts.__getitem__)

    def _decode_actions(self, keys: np.ndarray) -> list[str]:
        """Return the name of the reviewed side's action in each frame. "right" means toward the net."""
        masks = keys[:, self.side].tolist()
        return [ACTIONS[keys_to_action(mirror_keys_for_side.py_func(mask, self.side))] for mask in masks]
