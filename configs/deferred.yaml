# Deferred Random SQL (thesis, section 3.3.2): learns where the base bot should wait, after each point.
learner: tabular
template: deferred
update: azar  # or literal, q, sarsa or double_q
base: reduced

# Table 7 of the thesis
initial_q: 0
gamma: 0.7
greed: 0.8  # the probability of selecting a greedy action
step_reward: -0.1
win_reward: 1
lose_reward: -100

opponent: reduced
strength: 13
rules: side_out  # as in the thesis, only the server scores
points: 100
test_games: 6
