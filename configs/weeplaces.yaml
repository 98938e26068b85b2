# Check-ins of friends. The test groups are new, and every item is ranked, as in GroupIM's paper.
# Protocol: docs/real-groups.md. Terms and citation: docs/datasets.md, or `cgrs download --list`.
dataset:
  name: weeplaces
candidates: all
methods: [blend, group-ease, popular]
cutoffs: [20, 50]
