# Travel groups with their own histories. Each test item is ranked among its 100 listed negatives.
# Protocol: docs/real-groups.md. Terms and citation: docs/datasets.md, or `cgrs download --list`.
dataset:
  name: mafengwo
methods: [blend, group-ease, ease, cgrs, grs, popular]
cutoffs: [5, 10, 20]
