# CAT scores and posteriors of sda, with variances and group shares left unshrunk.
source("common.R")
suppressMessages(library(sda))

cases <- list(
  list(data = "iris", label = "species", step = 1),
  list(data = "tumours", label = "diagnosis", step = 1),
  list(data = "tumours", label = "diagnosis", step = 60)  # no more rows than columns
)

results <- list()
for (case in cases) {
  frame <- load_data(case$data)
  frame <- frame[seq(1, nrow(frame), case$step), ]
  x <- as.matrix(frame[names(frame) != case$label])
  y <- frame[[case$label]]
  for (lambda in c(0.1, 0.6, 1)) {
    ranked <- sda.ranking(x, y, lambda, 0, 0, fdr = FALSE, verbose = FALSE)
    best <- ranked[1:3, "idx"]
    rule <- sda(x[, best], y, lambda, 0, 0, verbose = FALSE)
    rows <- seq(1, nrow(x), length.out = 8) %/% 1
    results[[length(results) + 1]] <- c(case, list(
      shrinkage = lambda, names = rownames(ranked), score = unname(ranked[, "score"]),
      cat = unname(unclass(ranked)[, -(1:2)]), rows = rows - 1,
      posterior = unname(predict(rule, x[rows, best], verbose = FALSE)$posterior)
    ))
  }
}
freeze("sparse", results)
