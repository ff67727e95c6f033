"""The thesis's training loop: write the table into the bot, play a game, store the changes that the bot reports."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import ClassVar, NamedTuple

from bridge.core.engine import UNLIMITED_POINTS, Engine, GameSetup, Transcript
from bridge.core.errors import BridgeError
from bridge.core.events import LuaRuntime
from bridge.core.players import Script
from bridge.core.progress import open_progress_bar
from bridge.core.seeds import derive_seed
from bridge.evaluation.diagnostics import collect_diagnostics, format_diagnostics, require_valid_game
from bridge.evaluation.game_result import GameResult
from bridge.evaluation.runner import StopCondition, play_game
from bridge.evaluation.workers import get_default_job_count, order_results, run_tasks
from bridge.training.learner import TrainingContext
from bridge.training.tabular.agent_file import AgentFile
from bridge.training.tabular.budget import compute_spent_fraction, estimate_remaining_frames, is_budget_spent
from bridge.training.tabular.checkpoint import TABLE_CHECKPOINT_FILE, Checkpoint, PlayedGame
from bridge.training.tabular.greedy_evaluation import evaluate_greedy_bot, is_evaluation_due
from bridge.training.tabular.merging import merge_changes
from bridge.training.tabular.rendering import count_lines_before_base_bot
from bridge.training.tabular.shared_config import WriteBackConfig
from bridge.training.tabular.table import ENTRY_FIELDS, QTable, decode_changes

LEARNER_FILE = "learner.lua"  # the script as last played
MAX_CONSECUTIVE_UNREPORTED_GAMES = 5  # of an agent with a base bot
_BASE_BOT_INDEX = 2  # in the names for diagnostics, after the agent and its opponent


class WriteBackAgent(ABC):
    """What the write-back loop needs from an agent.

    Attributes:
        side_count: 1 if the agent trains on the left side only, or 2 if it alternates.
        config: The agent's config.
        agent_file: The user's Lua, which replaces blocks of the template.
    """

    side_count: ClassVar[int]
    config: WriteBackConfig
    agent_file: AgentFile | None

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the learner in the progress bar and in diagnostics."""

    @property
    def is_sample_average(self) -> bool:
        """Whether each value is the unweighted mean of its targets."""
        return False

    @property
    def entry_fields(self) -> tuple[str, ...]:
        """The fields that an entry in a report may have."""
        return ENTRY_FIELDS

    @abstractmethod
    def render_bot(self, table: QTable) -> Script:
        """Return the finished bot, which plays the greedy policy of `table` and does not learn."""

    @abstractmethod
    def render_learner(
        self,
        table: QTable,
        score: tuple[int, int] = (0, 0),
        rally_count: int = 0,
        remaining_frames: float = math.inf,
        opponent_index: int = 0,
    ) -> Script:
        """Return the script that learns for one game and then reports its changes to `table`.

        Args:
            table: What was learned so far.
            score: The agent's and the opponent's points in all earlier games.
            rally_count: The number of rallies in those games.
            remaining_frames: The rest of the budgets `frames` and `minutes`, in frames.
            opponent_index: The index of this game's opponent in `config.opponent`.
        """

    def raise_user_error(self, learner: Script, result: GameResult) -> None:
        """Raise InputError if `result`, in which `learner` is on the left, has an error in Lua that the user wrote."""
        if not self.agent_file:
            return
        for error in result.errors:
            if error.side != 0:
                continue
            if user_error := self.agent_file.translate_error(learner.source, error.line, error.message):
                raise user_error


class TrainingGame(NamedTuple):
    """A game of one round.

    Attributes:
        number: Counts all games of the training, from 0.
        learner: The agent's script.
        is_swapped: Whether the agent plays on the right side.
        setup: What the engine plays.
    """

    number: int
    learner: Script
    is_swapped: bool
    setup: GameSetup


@dataclass
class WriteBackLoop:
    """Trains an agent in rounds. In each round, `config.learners` games start from the same table.

    Attributes:
        agent: Renders the learner's script.
        context: The run directory, the engine and the opponents.
        checkpoint: The state after the last stored round. It stays valid if a round is interrupted.
    """

    agent: WriteBackAgent
    context: TrainingContext
    checkpoint: Checkpoint

    def run_until_finished(self) -> None:
        """Play and store rounds until a budget is spent or a value diverges."""
        config = self.agent.config
        with open_progress_bar(f"training {self.agent.name}", 1, self.context.show_progress) as update_progress_bar:

            def report_progress(running_game: GameResult | None = None) -> None:
                agent_score, opponent_score = self.checkpoint.score
                agent_points, opponent_points = running_game.score if running_game else (0, 0)
                score = (agent_score + agent_points, opponent_score + opponent_points)
                rally_count = self.checkpoint.rally_count + (len(running_game.points) if running_game else 0)
                spent_fraction = compute_spent_fraction(config, self.checkpoint, score, rally_count)
                update_progress_bar(spent_fraction, "{}:{}".format(*score))

            self._evaluate_if_due()
            while not (self.checkpoint.diverged or is_budget_spent(config, self.checkpoint)):
                self.store_checkpoint(self.play_round(report_progress))
                self._evaluate_if_due()
                report_progress()

    def _evaluate_if_due(self) -> None:
        checkpoint = self.checkpoint
        if is_evaluation_due(self.agent.config, checkpoint):
            bot = self.agent.render_bot(checkpoint.table)
            evaluation = evaluate_greedy_bot(bot, self.agent.config, self.context, checkpoint.rally_count)
            self.store_checkpoint(checkpoint.model_copy(update={"evaluations": [*checkpoint.evaluations, evaluation]}))

    def store_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Write `checkpoint` to the run directory, and continue from it."""
        self.context.run.write(TABLE_CHECKPOINT_FILE, checkpoint)
        self.checkpoint = checkpoint

    def play_round(self, progress_callback: StopCondition) -> Checkpoint:
        """Play one game for each learner, and return the checkpoint with their merged changes.

        Args:
            progress_callback: Receives the result so far, if the round is one game on the left side.
        """
        start_time = time.perf_counter()
        engine = self.context.engine
        games = self._create_games()
        callback = progress_callback if len(games) == 1 and self.agent.side_count == 1 else None
        tasks = (partial(_play_until_report, engine, game.setup, callback) for game in games)
        job_count = min(len(games), self.context.jobs or get_default_job_count(engine.name))
        outputs = list(order_results(run_tasks(tasks, job_count)))
        self.context.run.write(LEARNER_FILE, games[-1].learner.source)
        seconds_per_game = (time.perf_counter() - start_time) / len(games)

        changes: list[QTable] = []
        played_games = list(self.checkpoint.games)
        for game, (result, transcript) in zip(games, outputs, strict=True):
            self._store_transcript(game, transcript)
            changes += [decode_changes(report.values, self.agent.entry_fields) for report in result.reports]
            agent_result = result.swap_sides() if game.is_swapped else result
            agent_name, opponent_name = game.setup.names[::-1] if game.is_swapped else game.setup.names
            self.agent.raise_user_error(game.learner, agent_result)
            played_games.append(
                PlayedGame(
                    opponent=opponent_name,
                    points=agent_result.points,
                    winners=agent_result.point_winners if self.context.rules else [],
                    seconds=seconds_per_game,
                    frames=agent_result.frames,
                    lost=not agent_result.reports,
                )
            )
            names = [agent_name, opponent_name]
            if base_key := self.agent.config.get_base_bot():
                base_bot = self.context.players[base_key]
                names.append(base_bot.origin or base_bot.name)
                agent_result = _attribute_errors_to_base_bot(agent_result, game.learner)
            self._record_diagnostics(agent_result, names, played_games)

        table = self.checkpoint.table
        merged_changes = merge_changes(table, changes or [table], self.agent.is_sample_average)
        if not _is_finite(merged_changes):
            return self.checkpoint.model_copy(update={"games": played_games, "diverged": True})
        return self.checkpoint.model_copy(update={"table": table.apply_changes(merged_changes), "games": played_games})

    @cached_property
    def _learner_runtime(self) -> LuaRuntime | None:
        """The runtime of the learner with an empty table. Those of later games differ from it only in numbers."""
        return self.context.prepare_player(self.agent.render_learner(QTable())).lua_runtime

    def _create_games(self) -> list[TrainingGame]:
        """Return the next round's games. Opponents take turns, each for one game on every side."""
        config = self.agent.config
        remaining_frames = estimate_remaining_frames(config, self.checkpoint)
        render_learner = cache(
            partial(
                self.agent.render_learner,
                self.checkpoint.table,
                self.checkpoint.score,
                self.checkpoint.rally_count,
                remaining_frames,
            )
        )
        first_number = len(self.checkpoint.games)
        games = []
        for number in range(first_number, first_number + config.learners):
            opponent_index = number // self.agent.side_count % len(config.opponent)
            opponent = self.context.prepare_player(self.context.players[config.opponent[opponent_index]])
            learner = replace(render_learner(opponent_index), lua_runtime=self._learner_runtime)
            is_swapped = number % self.agent.side_count == 1
            left, right = (opponent, learner) if is_swapped else (learner, opponent)
            seed = derive_seed(config.seed, "training", number)
            setup = GameSetup(left, right, UNLIMITED_POINTS, config.strength, seed, self.context.rules)
            games.append(TrainingGame(number, learner, is_swapped, setup))
        return games

    def _store_transcript(self, game: TrainingGame, transcript: Transcript) -> None:
        self.context.run.write(f"output/{game.number + 1:04}.log", bytes(transcript.output))
        if transcript.config_xml:
            self.context.run.write("config.xml", transcript.config_xml)

    def _record_diagnostics(self, result: GameResult, names: Sequence[str], played_games: list[PlayedGame]) -> None:
        """Count the diagnostics of `result`, the last of `played_games`, and raise if the training cannot continue.

        Exploration may make a base bot or its opponent stall or hang. That discards the game, not the training.
        """
        unreported_count = len(list(takewhile(lambda game: game.lost, reversed(played_games))))
        is_tolerated = (
            self.agent.config.get_base_bot() is not None
            and result.outcome != "crashed"
            and unreported_count <= MAX_CONSECUTIVE_UNREPORTED_GAMES
        )
        if unreported_count and is_tolerated:
            self.context.diagnostics.update(collect_diagnostics(result, names))
            return
        diagnostics = require_valid_game(result, names)
        if unreported_count:
            reasons = "; ".join(format_diagnostics(diagnostics))
            raise BridgeError(f"training stopped: {reasons}. The games before this one are saved.")
        self.context.diagnostics.update(diagnostics)


def _attribute_errors_to_base_bot(result: GameResult, learner: Script) -> GameResult:
    """Return `result` with the errors in the base bot of `learner`, side 0, at _BASE_BOT_INDEX and its own lines."""
    line_offset = count_lines_before_base_bot(learner.source)
    errors = [
        error.model_copy(update={"side": _BASE_BOT_INDEX, "line": error.line - line_offset})
        if error.side == 0 and error.line and error.line > line_offset
        else error
        for error in result.errors
    ]
    return result.model_copy(update={"errors": errors})


def _play_until_report(
    engine: Engine, setup: GameSetup, progress_callback: StopCondition | None
) -> tuple[GameResult, Transcript]:
    """Play until the learner, which decides when its game is over, has reported its changes."""

    def has_reported(partial_result: GameResult) -> bool:
        if progress_callback and not partial_result.reports:
            progress_callback(partial_result)
        return bool(partial_result.reports)

    transcript = Transcript()
    return play_game(engine, setup, has_reported, transcript), transcript


def _is_finite(table: QTable) -> bool:
    entries = (entry for row in table.rows.values() for entry in row.entries.values())
    return all(math.isfinite(value) for entry in entries for value in entry.values())
