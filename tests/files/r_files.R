# Writes the R files that test_formats.py reads. Run it in this folder.
survey <- data.frame(
  size = ordered(c("small", NA, "big"), c("small", "big")),
  n = structure(c(1L, NA, 3L), label = "Visits"),
  ok = c(TRUE, NA, FALSE),
  town = c("Gy\u0151r", "NA", NA),
  day = as.Date(c("2020-02-29", NA, "1960-01-01")),
  sex = haven::labelled(c(2, 1, 2), c(m = 1, f = 2)),
  row.names = c("a", "b", "c")
)
saveRDS(survey, "survey.rds")
first <- data.frame(x = 1:3)
second <- data.frame(x = c(0.5, 2))
seed <- 1
save(first, seed, second, file = "workspace.RData")
