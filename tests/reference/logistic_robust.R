# Firth's fits by logistf, cluster-robust errors, and glm with a level that has no events.
source("common.R")
suppressMessages({library(logistf); library(sandwich)})

tight <- glm.control(epsilon = 1e-14, maxit = 100)
clinic <- na.omit(load_data("clinic"))
clinic$w <- 1 + seq_len(nrow(clinic)) %% 3
clinic$id <- (seq_len(nrow(clinic)) - 1) %/% 6
full <- "outcome ~ dose + marker + ward + smoker"

firth <- function(name, text, rows, weights = FALSE) {
  data <- if (name == "clinic") clinic else load_data(name)
  data <- droplevels(data[rows, ])
  if (!weights) data$w <- 1
  left <- all.vars(as.formula(text))[1]
  data[[left]] <- as.integer(data[[left]]) - 1
  control <- logistf.control(maxit = 1000, lconv = 1e-10, gconv = 1e-10, xconv = 1e-10)
  profile <- logistpl.control(maxit = 1000)
  fit <- do.call(logistf, list(as.formula(text), data, weights = data$w, control = control, plcontrol = profile))
  x <- model.matrix(as.formula(text), data)
  held <- function(term) {
    test <- do.call(logistftest, list(fit, which(attr(x, "assign") == term), control = control))
    2 * abs(unname(diff(test$loglik)))
  }
  # logistf's own errors come from the data with the leverages added; these are the plain ones.
  information <- crossprod(x, x * data$w * fit$predict * (1 - fit$predict))
  list(
    data = name, formula = text, rows = rows - 1, weights = weights, names = names(coef(fit)),
    params = unname(coef(fit)), bse = unname(sqrt(diag(solve(information)))),
    pvalues = unname(fit$prob), conf_int = unname(cbind(fit$ci.lower, fit$ci.upper)),
    chi2 = 2 * abs(unname(diff(fit$loglik))), terms = sapply(seq_len(max(attr(x, "assign"))), held)
  )
}

# The one-step jackknife, from a matrix for each cluster.
jackknife <- function(weights, cluster) {
  fit <- do.call(glm, list(as.formula(full), quasibinomial, clinic, weights, control = tight))
  x <- model.matrix(fit) * sqrt(fit$weights)
  scores <- model.matrix(fit) * weights * (fit$y - fitted(fit))
  steps <- sapply(unique(cluster), function(k) {
    solve(crossprod(x[cluster != k, ]), colSums(scores[cluster == k, , drop = FALSE]))
  })
  list(
    names = colnames(x), params = unname(coef(fit)), cov = unname(tcrossprod(steps)),
    hc3 = unname(sqrt(diag(vcovHC(fit, "HC3"))))
  )
}

rare <- clinic[clinic$ward != "d" | clinic$outcome == "well", ]
table <- coef(summary(suppressWarnings(glm(as.formula(full), binomial, rare))))

freeze("logistic_robust", list(
  firth = list(
    firth("clinic", full, 1:50),
    firth("clinic", full, 1:132, TRUE),
    firth("iris", "species ~ sepal_length + petal_width", 41:70)
  ),
  subjects = jackknife(rep(1, nrow(clinic)), clinic$id),
  weights = jackknife(clinic$w, seq_len(nrow(clinic))),
  both = jackknife(clinic$w, clinic$id),
  rare = list(names = rownames(table), params = unname(table[, 1]), bse = unname(table[, 2]))
))
