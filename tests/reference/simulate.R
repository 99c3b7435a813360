# Two simulated surveys with factors, missing values and unequal groups.
set.seed(2027)
with_gaps <- function(data, columns, k) {
  for (column in columns) data[sample(nrow(data), k), column] <- NA
  data
}

n <- 180
g <- sample(1:4, n, TRUE, c(0.4, 0.27, 0.18, 0.15))
survey <- data.frame(
  party = c("centre", "green", "left", "right")[g],
  age = round(rnorm(n, c(48, 33, 41, 56)[g], c(12, 8, 14, 10)[g])),
  income = round(exp(rnorm(n, c(10.4, 10.1, 9.9, 10.7)[g], 0.4))),
  trust = round(rnorm(n, c(6, 5, 3.5, 4.5)[g], 1.5), 1),
  region = c("east", "north", "south")[1 + (g * (runif(n) < 0.35) + sample(0:2, n, TRUE, c(3, 2, 2))) %% 3],
  owner = ifelse(runif(n) < c(0.6, 0.35, 0.4, 0.7)[g], "yes", "no")
)
write.csv(with_gaps(survey, c("party", "income", "region"), 5), "data/survey.csv", row.names = FALSE, na = "", quote = FALSE)

n <- 140
clinic <- data.frame(
  dose = round(runif(n, 1, 40), 1),
  marker = round(rnorm(n, 5, 2), 2),
  ward = sample(c("a", "b", "c", "d"), n, TRUE),
  smoker = sample(c("no", "yes"), n, TRUE)
)
odds <- with(clinic, -3.4 + 0.06 * dose + 0.2 * marker + (ward == "c") + 0.8 * (smoker == "yes"))
clinic$outcome <- ifelse(runif(n) < plogis(odds), "relapse", "well")
write.csv(with_gaps(clinic, c("marker", "smoker"), 4), "data/clinic.csv", row.names = FALSE, na = "", quote = FALSE)
