# One cut in time for everyone, at 80%, 75%, … 60% of the ratings: who foretells what comes next?
dataset: {name: ml-100k}
split: {kind: global-time, train: 0.8, step: 0.05}
repeats: 5
groups: {sizes: [2, 5, 10]}
epsilons: [0.1, 0.3]
methods: [cgrs, popular, trending, item-knn, ease, blend]
