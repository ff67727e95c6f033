# Q-learning with your own states, actions and reward. Train it with: blobby-bridge train THIS_FILE
learner: tabular
template: flappy  # plain Q-learning, with a rally for an episode

update: q  # or sarsa, or double_q; or azar or literal, which take no learning_rate
learning_rate: 0.02
gamma: 0.97
greed: 0.95  # the probability of selecting a greedy action
step_reward: 0
win_reward: 1
lose_reward: -1
frame_skip: 3  # frames for which an action is held

engine: sim
opponent: axji-0-2
strength: 3
points: 1500
# The test needs an opponent that draws random numbers. Against axji-0-2, its games on 1.1.x would repeat each other.
test_opponent: champion:level=easy
test_games: 6
