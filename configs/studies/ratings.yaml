# Who finds what members like, and keeps clear of what they dislike?
dataset: {name: ml-100k}
ratings: {like: 4, dislike: 2}
repeats: 5
groups: {sizes: [2, 5, 10]}
epsilons: [0.1, 0.3]
methods:
  - popular
  - item-knn
  - ease
  - mf
  - {name: mf, label: mf-least-misery, aggregate: least-misery}
  - blend
sweep:
  relevance: [any, no-misery]
