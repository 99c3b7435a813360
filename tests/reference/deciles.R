# The Hosmer-Lemeshow statistic from glm's fitted values, by quantile() and cut().
source("common.R")

tumours <- load_data("tumours")
deciles <- function(formula) {
  p <- fitted(glm(formula, binomial, tumours, control = list(epsilon = 1e-14)))
  bin <- droplevels(cut(p, unique(quantile(p, 0:10 / 10)), include.lowest = TRUE))
  observed <- table(bin, tumours$diagnosis)
  expected <- rowsum(cbind(1 - p, p), bin)
  chi2 <- sum((observed - expected)^2 / expected)
  c(chi2, nlevels(bin) - 2, pchisq(chi2, nlevels(bin) - 2, lower.tail = FALSE))
}
freeze("deciles", list(
  "texture + smoothness" = deciles(diagnosis ~ texture + smoothness),
  "radius + texture" = deciles(diagnosis ~ radius + texture),
  "I(floor(texture))" = deciles(diagnosis ~ I(floor(texture)))
))
