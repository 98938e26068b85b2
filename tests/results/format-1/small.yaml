dataset: {path: ratings.csv}
repeats: 2
groups: {sizes: [2, 3], count: 12}
methods: [cgrs, grs, popular]
cutoffs: [5]
epsilons: [0.2, 0.5]
