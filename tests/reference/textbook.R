# Varimax, analyses of covariance and the trace's F, by R's own stats.
source("common.R")

analyse <- function(name, group, terms) {
  data <- na.omit(load_data(name)[c(group, terms)])
  y <- factor(data[[group]])
  full <- model.matrix(reformulate(terms), data)
  x <- full[, -1]
  term_of <- attr(full, "assign")[-1]
  sds <- sqrt(colSums(resid(lm(x ~ y))^2) / (nrow(x) - nlevels(y)))
  rotated <- MASS::lda(x, y)$scaling * sds
  # With few predictors it does not converge in its 1,000 steps, so it is started again.
  for (i in 1:20) rotated <- unclass(varimax(rotated, eps = 1e-15)$loadings)
  tests <- t(sapply(seq_along(terms), function(t) {
    own <- x[, term_of == t, drop = FALSE]
    others <- x[, term_of != t]
    if (ncol(own) > 1) {
      row <- summary(manova(own ~ others + y), test = "Wilks")$stats["y", ]
      return(c(row[3:6], 1 - row[2]^(1 / min(ncol(own), nlevels(y) - 1))))
    }
    a <- anova(lm(own ~ others + y))
    c(a["y", 4], a[2:3, 1], a["y", 5], a["y", 2] / sum(a[2:3, 2]))
  }))
  list(
    data = name, formula = paste(group, "~", paste(terms, collapse = " + ")),
    rotated = unname(rotated), terms = unname(tests),
    trace = unname(summary(manova(x ~ y), test = "Hotelling-Lawley")$stats["y", 2:6])
  )
}

measures <- c("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
freeze("textbook", list(
  analyse("iris", "species", names(load_data("iris"))[1:4]),
  analyse("homes", "group", c("price", "bedrooms", "lot")),
  analyse("penguins", "species", c(measures, "island", "sex"))
))
