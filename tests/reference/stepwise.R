# Forward selection by klaR's greedy.wilks.
source("common.R")
suppressMessages(library(klaR))

cases <- list(
  list(data = "iris", formula = "species ~ .", p_enter = 0.2),
  list(data = "tumours", formula = "diagnosis ~ .", p_enter = 0.2),
  list(data = "tumours", formula = "diagnosis ~ .", p_enter = 0.001),
  list(data = "homes", formula = "group ~ .", p_enter = 0.05),
  list(data = "penguins", formula = "island ~ bill_length_mm + bill_depth_mm + flipper_length_mm + body_mass_g + year", p_enter = 0.3)
)

freeze("stepwise", lapply(cases, function(case) {
  steps <- greedy.wilks(as.formula(case$formula), load_data(case$data), niveau = case$p_enter)$results
  c(case, list(terms = as.character(steps$vars), wilks = steps$Wilks.lambda, F = steps$F.statistics.diff))
}))
