# Predicting each user's later items from their earlier ones: do the sets still keep their promise?
dataset: {name: ml-100k}
split: {kind: temporal}
repeats: 5
groups: {sizes: [2, 5, 10]}
methods: [cgrs, grs, popular, precedence, ease, blend]
