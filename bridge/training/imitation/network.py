"""The students that are an MLP: behaviour cloning, and conservative Q-learning. Requires PyTorch."""

from collections.abc import Callable, Mapping
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from bridge.core.progress import ProgressCallback
from bridge.core.seeds import derive_seed
from bridge.policies.layer_extraction import extract_layers
from bridge.policies.lua_export import render_network_bot
from bridge.policies.spaces import ACTIONS, FEATURES
from bridge.training.imitation.config import NetworkConfig, OfflineQLearningConfig
from bridge.training.imitation.demonstrations import Demonstration
from bridge.training.imitation.student import Student
from bridge.training.neural.algorithm import build_mlp
from bridge.training.neural.targets import Transitions, compute_q_loss

MINIBATCH_SIZE = 512
OUTPUT_GAIN = 0.1  # of the last layer's orthogonal initialisation
TORCH_SEED_RANGE = 2**63
CQL_TEMPERATURE = 0.02  # the Q-values of a state differ by hundredths, so the penalty's softmax must be this sharp
TARGET_UPDATE_INTERVAL = 50  # in gradient steps

LossFunction = Callable[[Tensor, int], Tensor]  # (the minibatch's row indices, the gradient step's index) -> loss


class NetworkStudent(Student):
    """An MLP that minimises the cross-entropy with the teacher's actions. Each round continues from its weights."""

    def __init__(self, config: NetworkConfig) -> None:
        torch.manual_seed(config.seed % TORCH_SEED_RANGE)
        self._config = config
        self._network = build_mlp([len(FEATURES), *config.hidden, len(ACTIONS)], OUTPUT_GAIN)

    def fit(self, dataset: Demonstration, report_progress: ProgressCallback) -> None:
        config = self._config
        decision_count = len(dataset.observations)
        compute_loss = self._create_loss_function(dataset)
        torch.manual_seed(derive_seed(config.seed, decision_count))  # a resumed run draws the same minibatches
        optimizer = torch.optim.Adam(self._network.parameters(), fused=True)
        for update_index in range(config.updates):
            progress = update_index / config.updates
            optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - progress)
            loss = compute_loss(torch.randint(decision_count, (MINIBATCH_SIZE,)), update_index)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            report_progress(progress, f"{decision_count:,} decisions")

    def _create_loss_function(self, dataset: Demonstration) -> LossFunction:
        observations = torch.from_numpy(dataset.observations)
        teacher_actions = torch.from_numpy(dataset.advice)

        def compute_loss(indices: Tensor, update_index: int) -> Tensor:
            return cross_entropy(self._network(observations.index_select(0, indices)), teacher_actions[indices])

        return compute_loss

    def predict_actions(self, observations: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self._network(torch.from_numpy(observations)).argmax(1).numpy()

    def render_bot(self, header: Mapping[str, object]) -> bytes:
        return render_network_bot(extract_layers(self._network), self._config.create_export_config(), header)

    def get_checkpoint(self) -> dict[str, np.ndarray]:
        """Return views of the weights, under the names that `start_from` of the neural learners reads."""
        return {name: tensor.numpy() for name, tensor in self._network.state_dict(prefix="policy.").items()}


class OfflineQStudent(NetworkStudent):
    """An MLP of Q-values, fitted by conservative Q-learning (CQL; Kumar et al. 2020).

    Offline, no new experience corrects an overestimate of an action that the dataset lacks. So, with the temperature T:

        loss = TD error^2 + cql_alpha * (T * logsumexp(Q(s, .) / T) - Q(s, a))
    """

    def __init__(self, config: OfflineQLearningConfig) -> None:
        super().__init__(config)
        self._gamma = config.gamma
        self._cql_alpha = config.caution

    def _create_loss_function(self, dataset: Demonstration) -> LossFunction:
        q_network = self._network
        target_network = deepcopy(q_network)
        observations = torch.from_numpy(dataset.observations)
        terminated = torch.from_numpy(dataset.last)
        transitions = Transitions(
            observations=observations,
            actions=torch.from_numpy(dataset.actions),
            rewards=torch.from_numpy(dataset.outcomes) * terminated,
            next_observations=observations.roll(-1, 0),
            terminated=terminated,
        )

        def compute_loss(indices: Tensor, update_index: int) -> Tensor:
            batch = transitions.select_rows(indices)
            conservative_penalty = cross_entropy(q_network(batch.observations) / CQL_TEMPERATURE, batch.actions)
            td_loss = compute_q_loss(q_network, target_network, batch, self._gamma)
            if update_index % TARGET_UPDATE_INTERVAL == 0:
                target_network.load_state_dict(q_network.state_dict())
            return td_loss + self._cql_alpha * CQL_TEMPERATURE * conservative_penalty

        return compute_loss
