dataset: {name: demo}
groups: {sizes: [2, 5, 10]}
methods:
  - cgrs
  - {name: "user_knn:UserKnn", label: user-knn, sharpness: 4, aggregate: average}
