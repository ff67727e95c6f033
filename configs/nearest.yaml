# DAgger with a nearest-prototype classifier as the student. Give --teacher.
learner: imitation
pupil: nearest
prototypes: 400
opponent: gintonicV9
rounds: 3
frames: 100000
test_points: 100
