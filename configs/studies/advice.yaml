# Good and bad advice in both forms, tested as it ends and long after.
seed: 47
seeds: 20
settings: {test_opponent: axji-0-2, test_games: 2, test_points: 25}
conditions:
  - {name: "early, none", agent: landing, settings: {points: 150}}
  - {name: "early, good imitation", agent: landing, settings: {points: 150, teacher: reduced}}
  - {name: "early, good bonus", agent: landing, settings: {points: 150, teacher: reduced, advice: bonus}}
  - {name: "early, bad imitation", agent: landing, settings: {points: 150, teacher: &bad ../../experiments/bad_teacher.lua}}
  - {name: "early, bad bonus", agent: landing, settings: {points: 150, teacher: *bad, advice: bonus}}
  - {name: "late, none", agent: landing, seeds: 5}
  - {name: "late, bad imitation", agent: landing, seeds: 5, settings: {teacher: *bad}}
  - {name: "late, bad bonus", agent: landing, seeds: 5, settings: {teacher: *bad, advice: bonus}}
