"""The temporary home directory of one launch of the game, and its config.xml."""

import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from bridge.core.engine import GameSetup
from bridge.core.events import SIDE_NAMES
from bridge.core.players import HumanPlayer
from bridge.game.installation import Installation

CONFIG_FILE = "config.xml"
RULES_FILE = "referee.lua"
UNCAPPED_FPS = 1_000_000
_MAX_SCRIPT_NAME_LENGTH = 12


def get_script_names(game: GameSetup, window: bool) -> tuple[str, str]:
    """Return the distinct file stems of the left and the right bot.

    The game displays them, and spends time on each letter even if it draws nothing. So without a `window` they have
    one letter.
    """
    if not window:
        return "l", "r"
    left_name, right_name = (re.sub(r"[^A-Za-z0-9-]", "_", name)[:_MAX_SCRIPT_NAME_LENGTH] for name in game.names)
    if left_name == right_name:
        right_name += "2"
    return left_name, right_name


def build_config_variables(game: GameSetup, fps: int | None, window: bool = False) -> dict[str, object]:
    """Return the config.xml variables for `game`. `fps` and `window` are as in `RealGame`."""
    variables: dict[str, object] = {
        "device": "SDL",
        "fullscreen": False,
        "showfps": False,
        "blood": False,
        "mute": not window,
        "language": "en",
        "gamefps": fps or UNCAPPED_FPS,
        "scoretowin": game.points,
        "rules": RULES_FILE,
    }
    script_names = get_script_names(game, window)
    for side, side_name in enumerate(SIDE_NAMES):
        variables[f"{side_name}_script_name"] = script_names[side]
        variables[f"{side_name}_script_strength"] = game.strengths[side]
        variables[f"{side_name}_player_human"] = isinstance(game.bots[side], HumanPlayer)
    return variables


def render_config_xml(installation: Installation, overrides: Mapping[str, object]) -> bytes:
    """Return a config.xml with the installation's default variables, updated with `overrides`."""
    default_elements = ElementTree.parse(installation.data_directory / CONFIG_FILE).iter("var")
    defaults = {element.attrib["name"]: element.attrib["value"] for element in default_elements}
    root = ElementTree.Element("userconfig")
    for name, value in {**defaults, **overrides}.items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        ElementTree.SubElement(root, "var", name=name, value=text)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def get_user_directory(home_directory: Path, installation: Installation) -> Path:
    """Return the game's user directory under `home_directory`."""
    return Path(installation.api_version.user_directory_format.format(home=home_directory, data_home=home_directory))


def write_home_directory(
    home_directory: Path, installation: Installation, files: Mapping[str, bytes]
) -> dict[str, str]:
    """Write `files` into the game's user directory under `home_directory`. Return the variables that select it."""
    user_directory = get_user_directory(home_directory, installation)
    for relative_path, content in files.items():
        path = user_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    # The game searches ./data before its compiled-in directory, so it finds its files wherever it is installed.
    (home_directory / "data").symlink_to(installation.data_directory)
    return {"HOME": str(home_directory), "XDG_DATA_HOME": str(home_directory)}
