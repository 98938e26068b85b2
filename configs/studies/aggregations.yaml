# How should members' scores be joined? Accuracy against fairness, on one fitted model.
dataset: {name: ml-100k}
repeats: 5
groups: {kinds: [random, divergent], sizes: [2, 5, 10]}
methods:
  - {name: ease, label: average}
  - {name: ease, label: least-misery, aggregate: least-misery}
  - {name: ease, label: most-pleasure, aggregate: most-pleasure}
  - {name: ease, label: multiplicative, aggregate: multiplicative}
  - {name: ease, label: borda, aggregate: borda}
  - {name: ease, label: fairness, aggregate: fairness}
  - {name: ease, label: gfar, aggregate: gfar}
  - {name: ease, label: ep-fuzzda, aggregate: ep-fuzzda}
