# Does it matter how alike the members are?
dataset: {name: ml-100k}
repeats: 5
groups: {kinds: [random, similar, divergent, outlier], sizes: [2, 5, 10]}
methods: [cgrs, grs, popular, ease, blend]
