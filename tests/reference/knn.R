# The winning group and its share of the votes, for every fourth row from the other rows.
source("common.R")

cases <- list(
  iris = species ~ sepal_length + sepal_width + petal_length + petal_width,
  homes = group ~ price + bedrooms + lot,
  penguins = species ~ bill_depth_mm + flipper_length_mm,
  tumours = diagnosis ~ radius + texture + smoothness + concavity + symmetry,
  survey = party ~ age + trust
)

set.seed(1)
results <- list()
for (name in names(cases)) {
  frame <- model.frame(cases[[name]], load_data(name))
  new <- seq_len(nrow(frame)) %% 4 == 0
  for (standardize in c(TRUE, FALSE)) {
    x <- as.matrix(frame[-1])
    if (standardize) x <- scale(x, colMeans(x[!new, ]), apply(x[!new, ], 2, sd))
    for (k in if (standardize) c(1, 4, 15) else 5) {
      won <- class::knn(x[!new, ], x[new, ], frame[!new, 1], k, prob = TRUE)
      results[[length(results) + 1]] <- list(
        data = name, formula = deparse1(cases[[name]]), standardize = standardize, k = k,
        winner = as.integer(won) - 1, share = attr(won, "prob")
      )
    }
  }
}
freeze("knn", results)
