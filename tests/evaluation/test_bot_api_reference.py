"""docs/bot-api.md against the globals of the real game."""

import re

from bridge.core.engine import GameSetup
from bridge.core.events import LEFT
from bridge.evaluation.runner import play_game
from bridge.lua.templates import to_lua_literal
from tests.helpers import CHASER, ROOT, create_bot, create_chaser

ENTRY_POINTS = {"OnServe", "OnOpponentServe", "OnGame"}


def read_documented_names(api_version_label):
    rows = re.findall(r"^\| (`.*?) \| (both|1\.0|1\.1\.x) \|", (ROOT / "docs/bot-api.md").read_text(), re.MULTILINE)
    name_cells = [names for names, versions in rows if versions in ("both", api_version_label)]
    return set(re.findall(r"`([A-Za-z_]\w*)[`(]", " ".join(name_cells)))


def extract_identifiers(engine):
    """Return every identifier in the game's binary and API scripts, also without its first one to three characters."""
    files = [engine.binary_path, *engine.installation.data_directory.glob("*api.lua")]
    identifiers = {match.decode() for file in files for match in re.findall(rb"[A-Za-z_]\w{1,29}", file.read_bytes())}
    return {identifier[start:] for identifier in identifiers for start in range(4)}


def find_defined_globals(engine, candidate_names):
    """Test each candidate from inside a bot, because a bot on game 1.0 cannot enumerate its globals."""
    probe_bot = create_chaser(
        "local emit = debug or print "
        "if nextevent then nextevent() end "
        f"local names = {to_lua_literal(candidate_names)} "
        "for i = 1, #names do if _ENV[names[i]] ~= nil then emit(i) end end "
        "OnGame = OnOpponentServe"
    )
    result = play_game(engine, GameSetup(probe_bot, create_bot(CHASER), points=1))
    return {candidate_names[int(line) - 1] for line in result.output[LEFT]}


def test_reference_lists_exactly_the_globals_of_the_real_game(real):
    documented_names = read_documented_names(real.api_version.label)
    candidate_names = sorted(extract_identifiers(real) | documented_names | real.api_version.globals)
    public_names = {name for name in find_defined_globals(real, candidate_names) if not name.startswith("__")}
    assert public_names - ENTRY_POINTS == documented_names
