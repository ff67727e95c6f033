# The thesis's experiment, as a sweep. `blobby-bridge thesis` runs it and evaluates the thesis's claims.
seed: 2014
# The agents' configs have the thesis's rules, side_out.
# The simulator trains the same tables as the real game, and faster. Every test is in the real game.
settings: {engine: sim, test_games: 1, test_points: 20}
conditions:
  # Table 6: Standard SQL under 26 settings, each tested in one game.
  - name: row 01
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -0.1, win_reward: 100, lose_reward: -100, points: 20}
  - name: row 02
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 03
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -0.1, win_reward: 1, lose_reward: -1, points: 20}
  - name: row 04
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -0.01, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 05
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 06
    agent: standard
    settings: {gamma: 0.9, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 07
    agent: standard
    settings: {gamma: 0.5, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 08
    agent: standard
    settings: {gamma: 0.9, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 09
    agent: standard
    settings: {gamma: 0.5, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 10
    agent: standard
    settings: {gamma: 0.9, greed: 0.8, step_reward: -0.01, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 11
    agent: standard
    settings: {gamma: 0.5, greed: 0.8, step_reward: -0.01, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 12
    agent: standard
    settings: {gamma: 0.7, greed: 0.5, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 13
    agent: standard
    settings: {gamma: 0.7, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 14
    agent: standard
    settings: {gamma: 0.3, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 15
    agent: standard
    settings: {gamma: 0.5, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 16
    agent: standard
    settings: {gamma: 0.9, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 20}
  - name: row 17
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 18
    agent: standard
    settings: {gamma: 0.9, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 19
    agent: standard
    settings: {gamma: 0.5, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 20
    agent: standard
    settings: {gamma: 0.7, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 21
    agent: standard
    settings: {gamma: 0.5, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 22
    agent: standard
    settings: {gamma: 0.9, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 100}
  - name: row 23
    agent: standard
    settings: {gamma: 0.9, greed: 0.9, step_reward: -1, win_reward: 10, lose_reward: -10, points: 1000}
  - name: row 24
    agent: standard
    settings: {gamma: 0.7, greed: 0.8, step_reward: -1, win_reward: 10, lose_reward: -10, points: 1000}
  - name: row 25
    agent: standard
    settings: {gamma: 0.5, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 1000}
  - name: row 26
    agent: standard
    settings: {gamma: 0.3, greed: 0.8, step_reward: -0.1, win_reward: 10, lose_reward: -10, points: 1000}

  # Figures 8 to 10: the three agents with table 7's setting, each tested in ten games.
  - {name: pure as in the thesis, agent: pure, settings: {test_games: 10}}
  - {name: deferred as in the thesis, agent: deferred, settings: {test_games: 10}}
  - {name: standard as in the thesis, agent: standard, settings: {test_games: 10}}
