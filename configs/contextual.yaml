# Contextual Q-learning: a Q-table over shots on top of a base bot, whose numbers are tuned at the same time.
learner: tabular
template: contextual
base: reduced
confirm: true  # keep the base bot unless the test shows a gain

# The numbers: each is a parameter, whose value is held for a rally.
hold: rally
exploration: thompson
actions: all
confidence: 0.7  # that a changed number is a gain, or the bot keeps the original

# The shots. A step lasts from one decision to the next.
macro_actions: true
deviation_cost:  # the gain that a shot needs to override the base bot; if empty, that bot keeps most decisions
update: q  # or sarsa, double_q, azar or literal
gamma: 0.75
greed: 0.87  # the probability of selecting a greedy action
step_reward: 0
win_reward: 1
lose_reward: -6

opponent: reduced
strength: 13
learners: 2
points:
rallies: 750
frames: 4e6  # for game 1.1.x, whose rallies are longer
test_points: 75
