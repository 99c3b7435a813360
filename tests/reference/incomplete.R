# Gower's dissimilarities and rpart's surrogate splits on incomplete rows.
source("common.R")
library(cluster)
library(rpart)
set.seed(1)

# The data with a share of the cells emptied, and the rows that are empty in each column.
with_gaps <- function(name, share, spared = NULL, ordered = NULL) {
  data <- na.omit(load_data(name))
  for (column in ordered) data[[column]] <- ordered(data[[column]])
  columns <- setdiff(names(data), spared)
  empty <- matrix(runif(nrow(data) * length(columns)) < share, nrow(data))
  empty[rowSums(!empty) == 0, 1] <- FALSE
  data[columns][empty] <- NA
  gaps <- lapply(data[columns], function(column) I(which(is.na(column))))
  list(rows = data, recipe = list(data = name, ordered = I(as.character(ordered)), gaps = gaps))
}

gower <- function(name, share, ordered = NULL) {
  data <- with_gaps(name, share, ordered = ordered)
  d <- daisy(data$rows, "gower", warnType = FALSE)
  heights <- if (!anyNA(d)) tail(hclust(d, "average")$height, 10) else NA
  c(data$recipe, list(first = unname(as.matrix(d)[1:4, ]), heights = heights))
}

tree <- function(name, label, share, cp, depth, weights = FALSE, priors = NULL, costs = NULL,
                 ordered = NULL) {
  data <- with_gaps(name, share, label, ordered)
  classify <- is.factor(data$rows[[label]])
  w <- if (weights) sample(3, nrow(data$rows), replace = TRUE) else rep(1, nrow(data$rows))
  # rpart's limits count rows, and formda's count cases.
  rows <- data$rows[rep(seq_along(w), w), ]
  arguments <- list(reformulate(".", label), rows, cp = cp, maxdepth = depth, xval = 0, maxcompete = 0)
  if (classify) arguments$parms <- Filter(Negate(is.null), list(prior = priors, loss = costs))
  fit <- do.call(rpart, arguments)
  options <- list(
    cp = cp, max_depth = depth, task = if (classify) "classification" else "regression",
    priors = priors, costs = costs, weights = if (weights) w
  )
  stand_ins <- fit$splits[fit$splits[, "adj"] > 0, , drop = FALSE]
  c(data$recipe, list(
    label = label, options = Filter(Negate(is.null), options),
    leaf = as.integer(factor(fit$where))[cumsum(w)], cp_table = unname(fit$cptable),
    surrogates = list(
      column = I(as.character(rownames(stand_ins))), agreement = I(unname(stand_ins[, "improve"])),
      adjusted = I(unname(stand_ins[, "adj"]))
    )
  ))
}

freeze("incomplete", list(
  gower = list(
    survey = gower("survey", 0.08), sparse = gower("clinic", 0.5, ordered = "ward"),
    iris = gower("iris", 0.1)
  ),
  trees = list(
    iris = tree("iris", "species", 0.2, 0.01, 30),
    penguins = tree("penguins", "species", 0.1, 0.001, 30),
    penguins_priors = tree("penguins", "island", 0.15, 0.005, 3, priors = c(0.25, 0.25, 0.5)),
    homes_costs = tree("homes", "group", 0.2, 0.001, 3, costs = rbind(c(0, 1, 2), c(4, 0, 3), c(1, 2, 0))),
    tumours = tree("tumours", "diagnosis", 0.15, 0.005, 3, priors = c(0.75, 0.25)),
    survey_weights = tree("survey", "party", 0.15, 0.005, 3, weights = TRUE),
    clinic_ordered = tree("clinic", "outcome", 0.2, 0, 3, ordered = "ward"),
    penguins_regression = tree("penguins", "body_mass_g", 0.12, 0.005, 30),
    homes_regression = tree("homes", "price", 0.15, 0.005, 3, weights = TRUE)
  )
))
