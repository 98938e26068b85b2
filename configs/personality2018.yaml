# The paper's experiment on Personality 2018, with the defaults that ml100k.yaml spells out.
# Terms and citation: docs/datasets.md, or `cgrs download --list`.
dataset:
  name: personality-2018
