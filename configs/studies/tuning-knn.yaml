# The neighbourhood of item-knn, picked on validation data. The test data stays unread.
dataset: {name: ml-100k}
split: {validation: 0.25}
repeats: 3
groups: {sizes: [2, 5, 10]}
methods: [item-knn]
sweep:
  neighbours: [20, 50, 100, 200, 500]
  shrink: [0, 20, 100, 500]
