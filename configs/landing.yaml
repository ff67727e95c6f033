# flappy with more informative states: the distance to the ball's landing position, and the time until it lands.
learner: tabular
template: landing
update: q
learning_rate: 0.02
initial_q: -300  # pessimistic, or an untried action would look better than any advice
gamma: 0.97
greed: 0.97
step_reward: 1
win_reward: 1
lose_reward: -1000
frame_skip: 3
advice_points: 300
advice_bonus: 200

engine: sim
opponent: axji-0-2
strength: 3
points: 1500
