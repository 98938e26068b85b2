# Association against precedence, under the split where order can help.
dataset: {name: ml-100k}
split: {kind: temporal}
repeats: 5
groups: {sizes: [1, 2, 5, 10]}
methods:
  - {name: cgrs, label: cgrs-am}
  - {name: cgrs, label: cgrs-pm, statistics: precedence}
  - {name: grs, label: grs-am}
  - {name: grs, label: grs-pm, statistics: precedence}
