# glm, nnet::multinom and lm on data with factors, weights and missing values.
source("common.R")
library(nnet)

tight <- glm.control(epsilon = 1e-14, maxit = 100)
weighted <- function(name, weights) {
  data <- load_data(name)
  data$w <- if (weights) 1 + seq_len(nrow(data)) %% 3 else 1
  data
}
complete <- function(formula, data) na.omit(data[c(all.vars(formula), "w")])

# Type II: a term is tested after every term that does not contain it.
term_tests <- function(formula, refit) {
  labels <- attr(terms(formula), "term.labels")
  parts <- strsplit(labels, ":")
  deviance_of <- function(kept) deviance(refit(reformulate(c("1", kept), formula[[2]])))
  lapply(setNames(seq_along(labels), labels), function(i) {
    others <- labels[!sapply(parts, function(part) all(parts[[i]] %in% part))]
    deviance_of(others) - deviance_of(c(others, labels[i]))
  })
}

binary <- function(name, text, weights = FALSE, data = weighted(name, weights)) {
  formula <- as.formula(text)
  data <- complete(formula, data)
  refit <- function(f) do.call(glm, list(f, binomial, data, data$w, control = tight))
  fit <- refit(formula)
  table <- coef(summary(fit))
  list(
    data = name, formula = text, weights = weights, names = rownames(table),
    params = table[, 1], bse = table[, 2], pvalues = table[, 4], conf_int = confint.default(fit),
    llf = as.numeric(logLik(fit)), aic = AIC(fit), deviance = deviance(fit),
    df_resid = df.residual(fit), chi2 = fit$null.deviance - deviance(fit),
    terms = term_tests(formula, refit), proba = head(fitted(fit), 5)
  )
}

multinomial <- function(name, text, weights = FALSE, reference = NULL) {
  formula <- as.formula(text)
  data <- complete(formula, weighted(name, weights))
  left <- all.vars(formula)[1]
  if (!is.null(reference)) data[[left]] <- relevel(data[[left]], reference)
  refit <- function(f) {
    do.call(multinom, list(f, data, data$w, Hess = TRUE, trace = FALSE, maxit = 5000, reltol = 1e-16))
  }
  fit <- refit(formula)
  list(
    data = name, formula = text, weights = weights, reference = fit$lev[1], groups = fit$lev,
    names = colnames(coef(fit)), params = t(coef(fit)), bse = t(summary(fit)$standard.errors),
    llf = as.numeric(logLik(fit)), aic = AIC(fit), terms = term_tests(formula, refit),
    proba = head(fitted(fit), 5)
  )
}

indicators <- function(name, text, weights = FALSE) {
  formula <- as.formula(text)
  data <- complete(formula, weighted(name, weights))
  data$y <- class.ind(data[[all.vars(formula)[1]]])
  fit <- do.call(lm, list(update(formula, y ~ .), data, weights = data$w))
  list(
    data = name, formula = text, weights = weights, params = coef(fit),
    rsquared = unname(sapply(summary(fit), function(s) s$r.squared))
  )
}

set.seed(11)
trials <- expand.grid(dose = c(1, 2, 4, 8, 16, 32), strain = c("a", "b", "c"))
size <- sample(8:30, nrow(trials), TRUE)
trials$dead <- rbinom(nrow(trials), size, plogis(-3 + 1.6 * log(trials$dose) + (trials$strain == "b")))
trials$alive <- size - trials$dead
trials$dose[5] <- NA
counts <- "cbind(dead, alive) ~ log(dose) + strain"

freeze("logistic", list(
  trials = as.list(trials),
  binary = list(
    binary("clinic", "outcome ~ dose + marker + ward + smoker"),
    binary("clinic", "outcome ~ dose + ward + smoker + dose:smoker + ward:smoker", TRUE),
    binary("tumours", "diagnosis ~ radius + texture + area + smoothness + concavity + symmetry"),
    binary("penguins", "sex ~ species + bill_depth_mm + body_mass_g + year", TRUE),
    binary("survey", "owner ~ party + age + log(income)"),
    binary("trials", counts, FALSE, cbind(trials, w = 1)),
    binary("trials", counts, TRUE, cbind(trials, w = 1 + seq_len(nrow(trials)) %% 3))
  ),
  multinomial = list(
    multinomial("survey", "party ~ age + log(income) + trust + region + owner"),
    multinomial("survey", "party ~ trust + region + owner + trust:owner", TRUE, "left"),
    multinomial("clinic", "ward ~ dose + marker + smoker + outcome", TRUE),
    multinomial("homes", "group ~ log(price) + bedrooms + log(lot)", FALSE, "Stone Brook"),
    multinomial("penguins", "island ~ bill_length_mm + bill_depth_mm + sex", TRUE),
    multinomial("iris", "species ~ sepal_length")
  ),
  linear = list(
    indicators("iris", "species ~ sepal_length + sepal_width + petal_length + petal_width"),
    indicators("survey", "party ~ age + income + region + owner", TRUE),
    indicators("clinic", "outcome ~ dose + marker + ward + smoker"),
    indicators("penguins", "species ~ island + bill_length_mm + sex", TRUE)
  )
))
