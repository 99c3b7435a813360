# Friedman's and Wilcoxon's tests on tables with a row for each data set. Written by R 4.4.
source("common.R")

set.seed(1)
table_of <- function(n, k, top) t(replicate(n, sample(top, k, TRUE) + round(top * 1:k / (3 * k))))
tables <- list(
  plain = table_of(12, 4, 1e6),
  small = table_of(7, 5, 1e6),
  ties_and_zeros = table_of(15, 5, 9),
  one_zero = rbind(table_of(11, 3, 1e6), 5),
  many = table_of(60, 3, 1e6)
)
freeze("ranks", lapply(tables, function(x) {
  test <- friedman.test(x)
  df <- (ncol(x) - 1) * c(1, nrow(x) - 1)
  f <- unname((nrow(x) - 1) * test$statistic / (nrow(x) * df[1] - test$statistic))
  pairs <- suppressWarnings(
    combn(ncol(x), 2, function(j) wilcox.test(x[, j[1]], x[, j[2]], paired = TRUE), FALSE)
  )
  p <- sapply(pairs, `[[`, "p.value")
  list(
    scores = x, ranks = rowMeans(apply(-x, 1, rank)),
    chi2 = unname(test$statistic), chi2_pvalue = test$p.value,
    statistic = f, pvalue = pf(f, df[1], df[2], lower.tail = FALSE),
    v = unname(sapply(pairs, `[[`, "statistic")), pvalues = p, adjusted = p.adjust(p, "holm")
  )
}))
