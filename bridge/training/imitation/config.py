"""The configs of imitation learning, one class for each student."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from bridge.core.config import Fraction, PositiveInteger, PositiveReal, Real, Reference
from bridge.core.errors import InputError, create_unknown_name_error
from bridge.lua.templates import hash_template_files
from bridge.policies.spec import ExportConfig
from bridge.replays.files import split_recording_reference
from bridge.training.config import PlayerRole, TrainingConfig


class ImitationConfig(TrainingConfig):
    """The keys that all students share.

    Attributes:
        teacher: The player that demonstrates in the first round, and labels the student's states in later ones.
        recording: A recording that replaces the teacher's games in the first round.
        pupil: The kind of student.
        frames: The number of frames to record in each round.
        frame_skip: The number of frames between two decisions.
    """

    engine: Literal["sim"] = "sim"
    teacher: Reference | None = None
    recording: Reference | None = None
    pupil: Literal["network", "tree", "nearest"] = "network"
    frames: Annotated[PositiveInteger, Field(ge=1_000, le=20_000_000)] = 300_000
    frame_skip: PositiveInteger = 1

    @property
    def max_rounds(self) -> int | None:
        """The number of rounds after which the training ends. None if only `minutes` ends it."""
        return 1

    @property
    def uses_teacher(self) -> bool:
        """False if the recording supplies the only round."""
        return not self.recording or self.max_rounds != 1

    @model_validator(mode="after")
    def _require_teacher_and_budget(self) -> Self:
        if not self.teacher and not self.recording:
            raise InputError("teacher is not set: give a --teacher or a --recording")
        if not self.teacher and self.uses_teacher:
            raise InputError(
                f"rounds={self.max_rounds} requires a --teacher; a --recording alone supplies one round, as with clone"
            )
        if not self.max_rounds and not self.minutes:
            raise InputError("the training has no budget: set `rounds` or `minutes`")
        return self

    @classmethod
    def select_class(cls, values: Mapping[str, Any]) -> type[TrainingConfig]:
        student_kind = str(values.get("pupil", "network")).lower()
        if student_kind not in _BEHAVIOR_CLONING_CONFIGS:
            raise create_unknown_name_error("pupil", values["pupil"], _BEHAVIOR_CLONING_CONFIGS)
        learn_from = str(values.get("learn_from", "actions")).lower()
        if learn_from == "actions":
            return _BEHAVIOR_CLONING_CONFIGS[student_kind]
        if learn_from != "rewards":
            raise create_unknown_name_error("learn_from", values["learn_from"], ("actions", "rewards"))
        if student_kind != "network":
            raise InputError(f"learn_from=rewards requires pupil=network, not pupil={student_kind}")
        return OfflineQLearningConfig

    def find_inactive_keys(self) -> dict[str, str]:
        inactive_keys = super().find_inactive_keys() | {"fps": "with engine=sim"}
        if self.max_rounds == 1:
            inactive_keys["minutes"] = "with one round, since the time is checked only between rounds"
        if not self.uses_teacher:
            inactive_keys |= dict.fromkeys(("teacher", "frames", "jit"), "when a recording supplies the only round")
            if not self.test_games:
                inactive_keys |= dict.fromkeys(
                    ("opponent", "strength", "rules"), "with only a recording, and test_games=0"
                )
            elif self.test_opponent:
                inactive_keys["opponent"] = "with only a recording, and a test_opponent"
        return inactive_keys

    def list_player_roles(self) -> list[PlayerRole]:
        teacher_roles = [PlayerRole(self.teacher)] if self.teacher and self.uses_teacher else []
        return super().list_player_roles() + teacher_roles

    def hash_input_files(self) -> dict[str, str]:
        digests = hash_template_files(f"policies/{self.pupil}")
        if self.recording and (path := split_recording_reference(self.recording)[0]).is_file():
            digests["the recording"] = sha256(path.read_bytes()).hexdigest()
        return digests

    def create_export_config(self) -> ExportConfig:
        """Return how to export the student. It learned from entire matches, so it needs no reset between rallies."""
        return ExportConfig(frame_skip=self.frame_skip, settles=False)


class BehaviorCloningConfig(ImitationConfig):
    """The keys of a student that predicts the teacher's actions.

    Attributes:
        rounds: 1 is behaviour cloning. More is DAgger: in each further round, the student plays, and the teacher labels
            the states that it reaches.
    """

    rounds: PositiveInteger | None = 1

    @property
    def max_rounds(self) -> int | None:
        return self.rounds

    @classmethod
    def get_budget_keys(cls, values: Mapping[str, Any]) -> set[str]:
        """`minutes` does not replace rounds=1, since a second round would turn behaviour cloning into DAgger."""
        return {"minutes"} if str(values.get("rounds", 1)) == "1" else {"minutes", "rounds"}


class NetworkConfig(ImitationConfig):
    """The keys of a student that is an MLP.

    Attributes:
        learn_from: The training signal: the teacher's actions, or the rewards in recorded play.
        hidden: The sizes of the hidden layers.
        updates: The number of gradient steps in each round.
        learning_rate: Adam's initial step size. It decays linearly to 0 in each round.
    """

    learn_from: Literal["actions", "rewards"] = "actions"
    hidden: list[PositiveInteger] = [64, 64]
    updates: PositiveInteger = 10_000
    learning_rate: PositiveReal = 0.004


class NetworkCloningConfig(NetworkConfig, BehaviorCloningConfig):
    """The config of `clone`, `dagger` and `apprentice`."""

    description = "a network that imitates actions"


class OfflineQLearningConfig(NetworkConfig):
    """The config of `offline`, which has one round.

    Attributes:
        gamma: The discount for each decision.
        caution: The weight of the conservative penalty, which is CQL's alpha. It lowers the Q-values of actions that
            the dataset lacks.
    """

    description = "offline Q-learning"

    learn_from: Literal["actions", "rewards"] = "rewards"
    gamma: Fraction = 0.98
    caution: Annotated[Real, Field(ge=0)] = 0.05


class TreeConfig(BehaviorCloningConfig):
    """The config of `tree`.

    Attributes:
        leaves: The maximum number of leaves.
    """

    description = "a decision tree"

    pupil: Literal["network", "tree", "nearest"] = "tree"
    leaves: Annotated[PositiveInteger, Field(ge=2, le=5_000)] = 400


class NearestPrototypeConfig(BehaviorCloningConfig):
    """The config of `nearest`.

    Attributes:
        prototypes: The approximate number of prototypes, which the actions share in proportion to their frequency.
    """

    description = "a nearest-prototype classifier"

    pupil: Literal["network", "tree", "nearest"] = "nearest"
    prototypes: Annotated[PositiveInteger, Field(ge=6, le=5_000)] = 400


_BEHAVIOR_CLONING_CONFIGS: dict[str, type[BehaviorCloningConfig]] = {  # by the value of `pupil`
    "network": NetworkCloningConfig,
    "tree": TreeConfig,
    "nearest": NearestPrototypeConfig,
}
