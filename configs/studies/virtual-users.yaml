# The three ways to build the virtual user.
dataset: {name: ml-100k}
repeats: 5
groups: {sizes: [2, 5, 10]}
methods:
  - {name: cgrs, label: cgrs-hybrid}
  - {name: cgrs, label: cgrs-weighted, virtual_user: weighted}
  - {name: cgrs, label: cgrs-threshold, virtual_user: threshold}
  - {name: grs, label: grs-hybrid}
  - {name: grs, label: grs-weighted, virtual_user: weighted}
  - {name: grs, label: grs-threshold, virtual_user: threshold}
