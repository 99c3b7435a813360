# Posteriors and leave-one-out posteriors from MASS, and tests from stats.
source("common.R")
library(MASS)
library(splines)

cases <- list(
  list(data = "iris", formula = "species ~ ."),
  list(data = "homes", formula = "group ~ log(price) + bedrooms + sqrt(lot)", priors = c(0.2, 0.5, 0.3)),
  list(data = "penguins", formula = "species ~ bill_length_mm + bill_depth_mm + body_mass_g + sex"),
  list(data = "penguins", formula = "sex ~ species * body_mass_g + bill_depth_mm", priors = c(0.5, 0.5)),
  list(data = "survey", formula = "party ~ age + log(income) + trust + region + owner"),
  list(data = "clinic", formula = "outcome ~ dose + I(dose^2) + marker + ward + smoker"),
  list(data = "tumours", formula = "diagnosis ~ (radius + texture)^2 + smoothness", priors = c(0.9, 0.1))
)

analyse <- function(case) {
  data <- load_data(case$data)
  formula <- as.formula(case$formula)
  used <- data[rownames(model.frame(formula, data)), ]
  groups <- model.response(model.frame(formula, used))
  prior <- if (is.null(case$priors)) as.vector(table(groups)) / nrow(used) else case$priors
  shown <- seq(1, nrow(used), by = 1 + nrow(used) %/% 150)
  case$rows <- as.integer(rownames(used))[shown] - 1L
  for (name in c("lda", "qda")) {
    method <- get(name)
    case[[name]] <- unname(predict(method(formula, used, prior = prior))$posterior[shown, ])
    case[[paste0(name, "_loo")]] <- unname(method(formula, used, prior = prior, CV = TRUE)$posterior[shown, ])
  }
  x <- model.matrix(formula, used)[, -1]
  tests <- lapply(c("Wilks", "Pillai", "Roy"), function(t) summary(manova(x ~ groups), test = t)$stats[1, 2:6])
  case$manova <- unname(do.call(rbind, tests))
  case$univariate <- unname(t(apply(x, 2, function(v) unlist(anova(lm(v ~ groups))[1, 4:5]))))
  case$correlations <- I(cancor(x, model.matrix(~groups)[, -1])$cor)
  case
}

x <- load_data("homes")$price[1:40]
new <- c(50000, 200000, 700000)
bases <- list(
  "poly(price, 3)" = unname(predict(poly(x, 3), new)[, ]),
  "scale(price)" = unname(scale(new, mean(x), sd(x))[, , drop = FALSE]),
  "bs(price, df=5)" = unname(suppressWarnings(predict(bs(x, df = 5), new))[, ])
)
freeze("discriminant", list(cases = lapply(cases, analyse), new = new, bases = bases))
