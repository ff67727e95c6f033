"""Everything that differs between versions of the game, apart from the physics and rules in the simulator."""

from dataclasses import dataclass, field

from bridge.core.errors import BridgeError


def _parse_names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SHARED_API = _parse_names(
    """ballx bally bspeedx bspeedy posx posy oppx oppy touches launched getScore getOppScore
    left right jump moveto estimate estimx estimy"""
)
_SHARED_MATH = _parse_names(
    """abs acos asin atan ceil cos deg exp floor fmod huge log max min modf pi rad random randomseed
    sin sqrt tan"""
)
DEPRECATED_MATH = _parse_names("atan2 cosh frexp ldexp log10 pow sinh tanh")  # some builds of Lua lack these
_SHARED_CONSTANTS = {
    "CONST_FIELD_WIDTH": 800.0,
    "CONST_GROUND_HEIGHT": 100.0,
    "CONST_BALL_GRAVITY": -0.28700000047683716,
    "CONST_BALL_RADIUS": 31.5,
    "CONST_BLOBBY_JUMP": 15.100000381469727,
    "CONST_BLOBBY_BODY_RADIUS": 33.0,
    "CONST_BLOBBY_HEAD_RADIUS": 25.0,
    "CONST_BLOBBY_HEIGHT": 89.0,
    "CONST_BLOBBY_GRAVITY": -0.9152433872222900,
    "CONST_NET_HEIGHT": 316.0,
    "CONST_NET_RADIUS": 7.0,
    "NO_PLAYER": -1.0,
    "LEFT_PLAYER": 0.0,
    "RIGHT_PLAYER": 1.0,
}


@dataclass(frozen=True)
class ApiVersion:
    """The properties of the game releases that share one bot API.

    Attributes:
        name: "1.0" or "1.1".
        lupa_module: The name of lupa's module for the game's Lua version.
        start_button: The position of Start in the main menu, in pixels of an 800 by 600 window.
        user_directory_format: The game's user directory, with the placeholder {home} or {data_home}.
        number_prefix: What the game prints before a number that a bot prints.
        log_header: The first lines of a game's stored raw output.
        entry_points: The functions that a bot must define.
        match_calls_crash_at_load: Whether the game crashes if a bot calls `match_api` while it loads.
        match_api: The global functions that the game provides for playing a match.
        base_library: The available names of Lua's base library.
        math_library: The available fields of `math`.
        constants: The game's global constants.
        other_globals: All remaining global names.
    """

    name: str
    lupa_module: str
    start_button: tuple[int, int]
    user_directory_format: str
    number_prefix: bytes
    log_header: bytes
    entry_points: tuple[str, ...]
    match_calls_crash_at_load: bool
    match_api: frozenset[str]
    base_library: frozenset[str]
    math_library: frozenset[str]
    constants: dict[str, float] = field(hash=False)
    other_globals: frozenset[str]

    @property
    def label(self) -> str:
        """The name for messages, in which "1.1" is one release and "1.1.x" the series."""
        return f"{self.name}.x" if self.is_v1_1 else self.name

    @property
    def is_v1_1(self) -> bool:
        """Whether this is the API of games 1.1 and 1.1.x."""
        return self.name != "1.0"

    @property
    def globals(self) -> frozenset[str]:
        """All global names that a bot can use."""
        return self.match_api | self.base_library | self.other_globals | set(self.constants) | {"math", "_ENV"}


V1_0 = ApiVersion(
    name="1.0",
    lupa_module="lua52",
    start_button=(470, 392),
    user_directory_format="{home}/.blobby",
    number_prefix=b"Lua Debug: ",
    log_header=b"# Rules cannot print in game 1.0, so the referee reports the score by raising errors on purpose.\n"
    b"# A 'Lua Error' line with 'referee-' in it is expected: it holds the frame and the score.\n",
    entry_points=("OnServe", "OnOpponentServe", "OnGame"),
    match_calls_crash_at_load=True,
    match_api=_SHARED_API
    | _parse_names("getScoreToWin getGameTime predictx predicty timetox timetoy xaty yatx nextevent predictImpact"),
    base_library=frozenset(),
    math_library=_SHARED_MATH | DEPRECATED_MATH,
    constants=_SHARED_CONSTANTS,
    other_globals=_parse_names("debug FLAG_BOUNCE"),
)

V1_1 = ApiVersion(
    name="1.1",
    lupa_module="lua53",
    start_button=(70, 392),
    user_directory_format="{data_home}/blobby",
    number_prefix=b"",
    log_header=b"",
    entry_points=("OnServe", "OnGame"),
    match_calls_crash_at_load=False,
    match_api=_SHARED_API
    | _parse_names(
        """get_ball_pos get_ball_vel get_blob_pos get_blob_vel get_score get_touches is_ball_valid is_game_running
        get_serving_player simulate simulate_until speedx speedy balldata ball_time_to_x ball_time_to_y blob_time_to_x
        blob_time_to_y can_blob_reach estimate_x_at_y simple_estimx simple_estimy simple_estimate opponent mirror
        select make_unsigned parabola_time_first linear_time_first enable_legacy_functions"""
    ),
    base_library=_parse_names("assert error ipairs next pairs pcall rawequal tonumber tostring type xpcall _VERSION"),
    math_library=_SHARED_MATH | _parse_names("maxinteger mininteger tointeger type ult") | DEPRECATED_MATH,
    constants=_SHARED_CONSTANTS
    | {
        "CONST_BLOBBY_HEAD_OFFSET": 19.0,
        "CONST_BLOBBY_BODY_OFFSET": -13.0,
        "CONST_BALL_HITSPEED": 13.122499465942383,
        "CONST_BLOBBY_SPEED": 4.5,
        "CONST_FIELD_MIDDLE": 400.0,
        "CONST_BLOBBY_GROUND_HEIGHT": 144.5,
        "CONST_BALL_LEFT_BORDER": 31.5,
        "CONST_BALL_RIGHT_BORDER": 768.5,
        "CONST_BALL_LEFT_NET": 361.5,
        "CONST_BALL_RIGHT_NET": 438.5,
        "CONST_BALL_TOP_NET": 354.5,
        "CONST_BALL_BLOBBY_HEAD": 220.5,
        "CONST_BLOBBY_MAX_JUMP": 393.625,
    },
    other_globals=_parse_names(
        "print _G base ActiveMode __DIFFICULTY __SIDE __OnStep __WANT_LEFT __WANT_RIGHT __WANT_JUMP"
    ),
)

API_VERSIONS = (V1_0, V1_1)
LUAJIT_MODULE = "luajit21"  # of lupa; it can replace the `lupa_module` of either version

# The releases that the simulator distinguishes, as integers for compiled code.
RELEASE_1_0 = 0
RELEASE_1_1_1 = 1
RELEASE_1_1 = 2  # has the physics of 1.1.1, but its rules see the touch count one hit late


def get_release(version: str) -> int:
    """Return the RELEASE_ constant for a game `version`, such as "1.1.1"."""
    if not get_api_version(version).is_v1_1:
        return RELEASE_1_0
    return RELEASE_1_1 if version == "1.1" else RELEASE_1_1_1


def get_api_version(version: str) -> ApiVersion:
    """Return the bot API of a game `version`, such as "1.1.1". Raise BridgeError if it is not supported."""
    for api_version in API_VERSIONS:
        if version == api_version.name or version.startswith(api_version.name + "."):
            return api_version
    raise BridgeError(f"Blobby Volley 2 version {version} is not supported; use 1.0 or 1.1.x")
