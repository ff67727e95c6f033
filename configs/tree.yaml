# DAgger with a decision tree as the student, exported as nested `if` statements. Give --teacher.
learner: imitation
pupil: tree
leaves: 1000
opponent: gintonicV9
rounds: 4
frames: 150000
test_points: 100
