# Households with their own histories. Each test item is ranked among its 100 listed negatives.
# Protocol: docs/real-groups.md. Terms and citation: docs/datasets.md, or `cgrs download --list`.
dataset:
  name: camra2011
# `l2: auto` tunes for unseen items, but here a group's own items are ranked too. These penalties
# had the best NDCG@10 among 100 random items, on ten rows held out of each group's training file.
methods:
  - blend
  - {name: group-ease, l2: 4096}
  - {name: ease, l2: 2048}
  - cgrs
  - grs
  - popular
cutoffs: [5, 10, 20]
