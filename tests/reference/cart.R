# rpart's trees and cp tables on complete rows, without cross-validation or surrogates.
source("common.R")
library(rpart)

# Costs have the true groups as rows.
tree <- function(name, formula, cp, min_split = 20, min_leaf = 7, max_depth = 30,
                 priors = NULL, costs = NULL, ordered = NULL) {
  data <- na.omit(load_data(name))
  for (column in ordered) data[[column]] <- ordered(data[[column]])
  control <- rpart.control(
    cp = cp, minsplit = min_split, minbucket = min_leaf, maxdepth = max_depth,
    xval = 0, maxsurrogate = 0, maxcompete = 0
  )
  classify <- is.factor(data[[all.vars(formula)[1]]])
  parms <- Filter(Negate(is.null), list(split = "gini", prior = priors, loss = costs))
  fit <- if (classify) {
    rpart(formula, data, parms = parms, control = control)
  } else {
    rpart(formula, data, control = control)
  }
  leaf <- as.integer(factor(fit$where))
  first <- match(seq_len(max(leaf)), leaf)
  options <- list(
    cp = cp, min_split = min_split, min_leaf = min_leaf, max_depth = max_depth,
    task = if (classify) "classification" else "regression", priors = priors, costs = costs
  )
  list(
    data = name, formula = deparse(formula), ordered = I(as.character(ordered)),
    options = Filter(Negate(is.null), options), leaf = leaf,
    value = unname(as.matrix(predict(fit))[first, , drop = FALSE]),
    predicted = if (classify) as.character(predict(fit, type = "class"))[first] else NA,
    cp_table = unname(fit$cptable), importance = as.list(fit$variable.importance)
  )
}

freeze("cart", list(
  iris = tree("iris", species ~ ., 0, min_split = 5, min_leaf = 2),
  penguins = tree("penguins", species ~ ., 0.001),
  penguins_priors = tree("penguins", island ~ ., 0.005, priors = c(0.25, 0.25, 0.5)),
  homes_costs = tree("homes", group ~ ., 0.001, costs = rbind(c(0, 1, 2), c(4, 0, 3), c(1, 2, 0))),
  tumours = tree("tumours", diagnosis ~ ., 0, priors = c(0.75, 0.25), costs = rbind(c(0, 1), c(5, 0))),
  survey = tree("survey", party ~ ., 0.001, min_split = 10, min_leaf = 4, max_depth = 4),
  survey_stakes = tree("survey", party ~ ., 0.01,
    priors = rep(0.25, 4), costs = rbind(c(0, 1, 1, 2), c(3, 0, 1, 3), c(2, 1, 0, 4), c(1, 2, 2, 0))
  ),
  survey_factors = tree("survey", region ~ party + owner, 0),
  clinic = tree("clinic", outcome ~ ., 0.001, priors = c(0.5, 0.5), costs = rbind(c(0, 2), c(1, 0))),
  clinic_ordered = tree("clinic", outcome ~ ., 0, ordered = "ward"),
  homes_regression = tree("homes", price ~ ., 0.001),
  penguins_regression = tree("penguins", body_mass_g ~ ., 0.002),
  survey_regression = tree("survey", age ~ ., 0.01)
))
