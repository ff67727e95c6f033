"""Runs generated agents in this process, with only the sandbox's names and a scripted game state."""

import random
from typing import NamedTuple

import numpy as np

from bridge.core.versions import V1_0
from bridge.lua.channel import ReportReader
from bridge.lua.sandbox import LuaState, Sandbox
from bridge.training.config_builder import build_training_config
from bridge.training.registry import read_agent_config
from bridge.training.tabular.agent import QLearningAgent
from bridge.training.tabular.table import ENTRY_FIELDS, decode_changes
from tests.helpers import CHASER, create_bot

SENSORS = ["ballx", "bally", "bspeedx", "bspeedy", "posx", "posy", "oppx", "oppy", "getScore", "getOppScore"]
COMMANDS = ["left", "right", "jump", "moveto"]
END_OF_AGENT = b"end -- of the agent"


class TracedDecision(NamedTuple):
    action: int
    label: str
    action_names: list
    values: list
    is_constant: bool


def round_as_game_output(number):
    """Return `number` as game 1.0 prints it: six digits of a float32."""
    return float(f"{np.float32(number):.6g}")


def create_q_learning_agent(name, base=CHASER, teacher=None, agent_file=None, **overrides):
    """Return the built-in Q-learning agent `name`. `base`, `teacher` and `agent_file` are Lua sources."""
    players = {"reduced": create_bot(base)}
    if agent_file:
        players["mine.lua"] = create_bot(agent_file)
        overrides["lua"] = "mine.lua"
    if teacher:
        players["teacher"] = create_bot(teacher)
        overrides["teacher"] = "teacher"
    return QLearningAgent.from_config(build_training_config(read_agent_config(name), overrides), players, "1.0")


class ScriptedGame:
    """Loads a script, and calls its entry points with sensor values that the test sets.

    `extra` is Lua that is inserted where it can access the agent's locals.
    """

    def __init__(self, script, rng=None, lua=None, extra=b""):
        self.sandbox = Sandbox(V1_0, LuaState(lua or V1_0.lupa_module))
        self.env = self.sandbox.env
        self.sensor_values = dict.fromkeys(SENSORS, 0)
        self.commands = []
        self.reports = []
        self._reader = ReportReader(script.report_key)
        rng = rng or random.Random(0)
        for name in SENSORS:
            self.env[name.encode()] = lambda name=name: self.sensor_values[name]
        for name in COMMANDS:
            self.env[name.encode()] = lambda *arguments, name=name: self.commands.append((name, *arguments))
        self.env[b"debug"] = self._read_output
        self.env[b"math"][b"random"] = lambda maximum=None: rng.randint(1, int(maximum)) if maximum else rng.random()
        agent_source, separator, rest = script.source.partition(END_OF_AGENT)
        assert self.sandbox.run_script(agent_source + extra + b"\n" + separator + rest, "agent") is None

    def _read_output(self, number):
        report = self._reader.feed(round_as_game_output(number))
        if report is not None:
            self.reports.append(report)

    def play_frame(self, entry_point, *arguments, **sensor_values):
        """Update the sensors, call `entry_point`, and return the commands that the script gave."""
        self.sensor_values |= sensor_values
        self.commands = []
        self.env[entry_point.encode()](*arguments)
        return self.commands

    def trace_frame(self, entry_point, **sensor_values):
        """Play one frame, and return the decisions that the script passed to the tracer's hook."""
        decisions = []

        def record_decision(action, describe, argument, is_constant=False):
            label, names, values, *_ = describe(argument)
            indices = range(1, len(names) + 1)
            name_list = [names[index] for index in indices]
            value_list = [values[index] for index in indices]
            decisions.append(TracedDecision(action, label.decode(), name_list, value_list, is_constant))

        self.env[b"blobby_bridge_trace"] = record_decision
        self.play_frame(entry_point, **sensor_values)
        return decisions

    def decode_last_report(self, fields=ENTRY_FIELDS):
        return decode_changes(self.reports[-1], fields)
