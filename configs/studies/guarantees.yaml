# What does each promise cost? The lists of all four guarantees, for blend and its baselines.
dataset: {name: ml-100k}
repeats: 5
groups: {sizes: [2, 5, 10]}
guarantees: [coverage, member-coverage, hit, precision]
epsilons: [0.05, 0.1, 0.2, 0.3]
methods:
  - cgrs
  - popular
  - ease
  - {name: ease, label: ease-fairness, aggregate: fairness}
  - blend
sweep:
  calibration.by: [[], [popularity]]
