# Pure Random SQL (thesis, section 3.3.1): learns the keys from scratch, on 78,400 hashed states.
learner: tabular
template: pure
update: azar  # or literal, q, sarsa or double_q
idle_serve_frames: 150  # then it tries random keys until the ball is hit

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
points_per_game: 500  # its rallies are so short that saving the table more often would take most of the time
test_games: 6
