# The minimum covariance determinant by robustbase, and robust discriminant analysis by rrcov.
source("common.R")
suppressMessages(library(rrcov))

set.seed(1)
iris <- load_data("iris")
raw <- lapply(split(iris[1:4], iris$species), function(x) {
  # At this alpha the subset has 38 of the 50 rows.
  sort(robustbase::covMcd(x, alpha = 0.75, nsamp = 5000)$best)
})

tumours <- load_data("tumours")[c(2, 3, 6, 10, 1)]
spoilt <- seq(5, 565, by = 40)
tumours[spoilt, 1] <- 10 * tumours[spoilt, 1]
fit <- Linda(diagnosis ~ ., tumours, method = "mcd", alpha = 0.75)

freeze("robust", list(
  subsets = raw, columns = names(tumours), spoilt = spoilt,
  means = unname(fit@center), covariance = unname(fit@cov),
  predicted = as.character(predict(fit)@classification)
))
