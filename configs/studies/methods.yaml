# Which recommender ranks best, and whose calibrated sets are smallest?
# The baselines' defaults are what tuning-*.yaml pick on validation data.
dataset: {name: ml-100k}
repeats: 5
groups: {sizes: [2, 5, 10]}
methods:
  - cgrs
  - grs
  - popular
  - association
  - item-knn
  - ease
  - blend
