# How many factors a Score should multiply, picked on validation data. The test data stays unread.
dataset: {name: ml-100k}
split: {validation: 0.25}
repeats: 3
groups: {sizes: [2, 5, 10]}
methods: [association, precedence]
sweep:
  top_factors: [1, 2, 3, 5, 10]
