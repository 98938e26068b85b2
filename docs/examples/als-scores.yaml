dataset: {name: demo}
repeats: 3
groups: {sizes: [2, 5]}
methods:
  - popular
  - {name: scores, label: als, path: splits, file: als.npz}
