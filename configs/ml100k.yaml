# The paper's experiment on MovieLens 100K. Every value but the dataset is a default.
# Terms and citation: docs/datasets.md, or `cgrs download --list`.
name: ml100k
seed: 0
dataset:
  name: ml-100k
split: random  # 60% of each user's ratings train
relevance: any
repeats: 1
groups:
  kinds: [random]
  sizes: [2, 3, 4, 5, 6, 7, 8, 9, 10]
  count: 500
methods: [cgrs, grs, popular]
cutoffs: [1, 5, 10, 20]
epsilons: [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
