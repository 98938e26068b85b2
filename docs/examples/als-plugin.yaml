dataset: {name: demo}
repeats: 3
groups: {sizes: [2, 5]}
methods:
  - popular
  - {name: "als_plugin:Als", label: als, factors: 16}
