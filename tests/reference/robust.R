# The minimum covariance determinant by robustbase, and robust discriminant analysis by rrcov.
source("common.R")
suppressMessages(library(rrcov))

set.seed(1)
iris <- load_data("iris")
raw <- lapply(split(iris[1:4], iris$species), function(x) {
  # At this alpha the subset has 38 of the 50 rows.
  sort(robustbase::covMcd(x, alpha = 0.75, nsamp = 5000)$best)
})

# Groups of equal spread, where the two ways of reweighting agree; every twentieth row is spoilt.
group <- factor(rep(c("a", "b", "c"), c(150, 100, 50)))
x <- round(matrix(rnorm(1200), 300) + rnorm(300) + outer(as.numeric(group), c(2, -1, 0, 1)), 2)
spoilt <- seq(5, 300, by = 20)
x[spoilt, 1] <- x[spoilt, 1] + 15
fit <- Linda(x, group, method = "mcd", alpha = 0.75)

freeze("robust", list(
  subsets = raw, x = x, group = as.character(group), spoilt = spoilt,
  means = unname(fit@center), covariance = unname(fit@cov),
  predicted = as.character(predict(fit)@classification)
))
