# The paper's experiment on MovieLens 25M, with the defaults that ml100k.yaml spells out.
# Terms and citation: docs/datasets.md, or `cgrs download --list`.
dataset:
  name: ml-25m
