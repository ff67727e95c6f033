# DAgger with a search agent as the teacher. It distils the search into a Lua bot that the real game can run.
learner: imitation
teacher: mcts:nodes=100
opponent: gintonicV9
strength: 0
frame_skip: 3
hidden: [128, 128]
rounds: 8
frames: 300000
updates: 8000
test_points: 100
