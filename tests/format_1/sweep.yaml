settings: {points: 2, test_games: 1, test_points: 1, opponent: mine.lua, test_opponent: mine.lua}
conditions:
  - {name: Größe, agent: deferred, settings: {base: other.lua}}
  - {name: control, bot: other.lua}
