seed: 1
settings: {engine: sim, opponent: other.lua, test_games: 1, test_points: 1}
conditions:
  - {name: trained, agent: deferred, settings: {base: mine.lua, points: 2}}
  - {name: tuned, agent: contextual, settings: {base: mine.lua, rallies: 4}}
  - {name: control, bot: mine.lua}
