# The Flappy Bird recipe (thesis, section 2.4.2): plain Q-learning on the ball's distance from the blob.
learner: tabular
template: flappy
update: q
learning_rate: 0.1
gamma: 0.97
greed: 0.98
step_reward: 1  # for staying alive
win_reward: 1
lose_reward: -1000
frame_skip: 3

engine: sim
opponent: axji-0-2
points: 3000
