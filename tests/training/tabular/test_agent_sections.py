"""Each section and each definition of an agent file is either used, or refused with its file and line."""

import codecs
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
from bridge.core.errors import InputError
from bridge.core.players import Script
from bridge.training.tabular.agent_file import REQUIRED_LOCALS, AgentFile, Section

SECTION_NAMES = tuple(REQUIRED_LOCALS)
STATES = "--- states\nlocal function state_of(loop) return 1 end\n"
REWARD = "local function reward_of(result) return 12345 end\n"
LINE_ENDS = ["\n", "\r\n", "\r"]
COMMENTS = [
    "",
    "-- reward",
    "--- Returns the reward.",
    "  --- TODO:",
    "---- helpers ----",
    "----------",
    "-- it's [[ caf\xe9 \x85",
    "--[[\n--- reward\n]]",
    "--[==[ ]]\n  --- states:\n]==]",
]
STATEMENTS = ["local text = [[\n--- explore\n]]", 'local text = "--[["', "local text = '\\'[['", "x = 1 --- actions"]


def parse_text(text):
    return AgentFile.parse_script(Script("mine.lua", text.encode("latin-1")), SECTION_NAMES)


def generate_learner(source, template="flappy", **overrides):
    Path("mine.lua").write_bytes(source if isinstance(source, bytes) else source.encode())
    Path("mine.yaml").write_text(f"learner: tabular\ntemplate: {template}\nlua: mine.lua\n")
    return bridge.generate("mine.yaml", **overrides).decode("latin-1")


@st.composite
def draw_heading(draw, name):
    indentation = draw(st.text(" \t", max_size=3))
    prefix = draw(st.sampled_from(["---", "--- ", "---\t", "------ ", "--- == "]))
    change_case = draw(st.sampled_from([str.lower, str.upper, str.title]))
    return indentation + prefix + change_case(name) + draw(st.sampled_from(["", ":", " :", " \t", " ---", " =="]))


@given(st.data(), st.lists(st.sampled_from(SECTION_NAMES), unique=True), st.sampled_from(LINE_ENDS))
def test_parser_returns_code_and_first_line_of_each_section(data, names, line_end):
    text = "".join(f"{comment}\n" for comment in data.draw(st.lists(st.sampled_from(COMMENTS), max_size=3)))
    expected_sections = {}
    for name in names:
        text += data.draw(draw_heading(name)) + "\n"
        lines = data.draw(st.lists(st.sampled_from(COMMENTS + STATEMENTS), max_size=4))
        code = "\n".join([*lines, f"local {name}_marker\n"])
        expected_sections[name] = Section(code, text.count("\n") + 1)
        text += code
    assert parse_text(text.replace("\n", line_end)).sections == expected_sections


@given(st.data(), st.sampled_from(SECTION_NAMES), st.sampled_from(LINE_ENDS))
def test_parser_refuses_heading_with_missing_letter(data, name, line_end):
    index = data.draw(st.integers(0, len(name) - 1))
    heading = data.draw(draw_heading(name[:index] + name[index + 1 :]))
    with pytest.raises(InputError, match=rf"mine\.lua:3: unknown section .* Did you mean '{name}'"):
        parse_text(f"{STATES}{heading}\n".replace("\n", line_end))


@given(st.lists(st.sampled_from([*SECTION_NAMES, *LINE_ENDS, "---", "--", "[[", "]]", '"', "\\", " ", ":", "\0"])))
def test_parser_accepts_or_refuses_any_text_with_line(tokens):
    try:
        parse_text("".join(tokens))
    except InputError as error:
        assert re.match(r"mine\.lua:\d+: ", str(error))


def test_commented_out_actions_are_ignored():
    text = '--- actions\n--[[\nlocal ACTIONS = {"old"}\n]]\nlocal ACTIONS = {"<--", "-->"}\n'
    assert parse_text(text).parse_action_names() == ["<--", "-->"]


@pytest.mark.parametrize(
    ("heading", "line_end"), [("--- reward:", "\n"), ("  --- Reward", "\r\n"), ("--- reward", "\r")]
)
def test_learner_has_only_the_reward_of_the_agent_file(heading, line_end):
    source = f"-- An agent.\n{STATES}{heading}\n{REWARD}".replace("\n", line_end)
    learner = generate_learner(codecs.BOM_UTF8 + source.encode())
    assert learner.count("function reward_of") == learner.count(REWARD) == 1


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        (f"-- reward\n{REWARD}", 4, "reward_of is defined in the section states, but must follow the heading"),
        (f"--- my reward function\n{REWARD}", 4, "`--- reward`"),
        (f"do\n{REWARD}end", 4, "`--- reward`"),
        ("function reward_of() return 1 end", 3, "`--- reward`"),
        ("local x, explore = 1, function() return 1 end", 3, "`--- explore`"),
        (f'--- reward\n{REWARD}local ACTIONS = {{"stay"}}', 5, "`--- actions`"),
        (f"--- reward\n--[[\n{REWARD}]]", 3, "must define the local reward_of"),
        (f"--- reward\ndo\n{REWARD}end", 3, "must define the local reward_of"),
        ("--- reward\nfunction reward_of() return 1 end", 3, "must define the local reward_of"),
        ("local WIN_REWARD = 5", 3, "WIN_REWARD has no effect"),
        ("GREED = 0.5", 3, "GREED has no effect"),
        (f"--- reward\nlocal GAMMA = 0.5\n{REWARD}", 4, "GAMMA has no effect"),
        (
            "local WIN_REWARD = 5\nlocal x = WIN_REWARD\n--- reward\nlocal function reward_of() return WIN_REWARD end",
            3,
            "WIN_REWARD is shadowed on line 6",
        ),
        ("function OnGame() end", 3, "OnGame conflicts with the template"),
        ("local function learn() end", 3, "learn conflicts with the template"),
        ("function any_of() end", 3, "any_of conflicts with the template"),
    ],
)
def test_definition_without_effect_is_refused(code, line, message):
    with pytest.raises(InputError, match=rf"mine\.lua:{line}: .*{re.escape(message)}"):
        generate_learner(STATES + code)


def test_definition_for_section_that_template_lacks_is_refused():
    with pytest.raises(InputError, match=r"mine\.lua:3: state_of has no effect"):
        generate_learner(f"--- reward\n{REWARD}local function state_of() return 1 end", "deferred")


@pytest.mark.parametrize("overrides", [{}, {"teacher": "Union"}])
def test_definitions_that_take_effect_are_accepted(overrides):
    source = """--- states
local rows, random = 3, math.random
local settings = {GAMMA = 1}
settings.reward_of = 1
local function state_of(loop)
  local explore, generation = random(rows), 1
  return explore
end
--- reward
local WIN_REWARD, reward_of = 5
reward_of = function(result) return WIN_REWARD end
"""
    assert "return WIN_REWARD end" in generate_learner(source, **overrides)
