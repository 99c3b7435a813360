# Shared by the scripts beside it. Run each from this folder: Rscript discriminant.R
suppressMessages(library(jsonlite))

load_data <- function(name) {
  path <- file.path("data", paste0(name, ".csv"))
  if (!file.exists(path)) path <- file.path("../../formda/datasets", paste0(name, ".csv"))
  read.csv(path, stringsAsFactors = TRUE, na.strings = "")
}

freeze <- function(name, results) {
  write_json(results, paste0(name, ".json"), digits = I(12), auto_unbox = TRUE, na = "null")
}
