source("common.R")
suppressMessages({library(MASS); library(vegan); library(cluster)})

distinct <- function(data) data[!duplicated(data), ]
cases <- list(
  cities = as.dist(as.matrix(load_data("cities")[, -1])),
  iris = dist(scale(distinct(load_data("iris")[1:60, 1:4])), "manhattan"),
  penguins = daisy(na.omit(load_data("penguins"))[seq(1, 333, 8), ], "gower")
)

freeze("mds", lapply(cases, function(d) {
  classical <- cmdscale(d, 3, eig = TRUE)
  kruskal <- lapply(1:3, function(k) {
    start <- cmdscale(d, k)
    list(
      isoMDS = isoMDS(d, start, k, maxit = 1000, tol = 1e-8, trace = FALSE)$stress / 100,
      primary = monoMDS(d, start, k, maxit = 1000)$stress,
      secondary = monoMDS(d, start, k, maxit = 1000, weakties = FALSE)$stress
    )
  })
  list(points = unname(classical$points), eig = classical$eig, gof = classical$GOF, stress = kruskal)
}))
