# Minimax-Q with mixed strategies (thesis, section 2.4.3), on landing's states and where the opponent stands.
learner: tabular
template: minimax
update: q
learning_rate: 0.05
gamma: 0.97
greed: 0.9
step_reward: 0
win_reward: 1
lose_reward: -1
frame_skip: 3

engine: sim
opponent: axji-0-2
strength: 3
points: 2500
