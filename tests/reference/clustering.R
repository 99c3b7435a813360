source("common.R")
suppressMessages(library(cluster))
set.seed(1)

numbers <- list(
  iris = load_data("iris")[1:4],
  homes = load_data("homes")[c("price", "bedrooms", "lot")],
  penguins = na.omit(load_data("penguins")[3:6]),
  tumours = Filter(is.numeric, load_data("tumours"))
)
survey <- na.omit(load_data("survey")[-1])
mixed <- list(survey = survey, clinic = na.omit(load_data("clinic")))
graded <- transform(survey, region = factor(region, c("north", "east", "south"), ordered = TRUE))
cities <- as.dist(read.csv("../../formda/datasets/cities.csv", row.names = 1))
ks <- 2:6

inertia <- lapply(numbers, function(x) {
  sapply(ks, function(k) kmeans(scale(x), k, nstart = 50, iter.max = 100)$tot.withinss)
})
three <- kmeans(scale(numbers$penguins), 3, nstart = 50)

total <- function(d) sapply(ks, function(k) pam(d, k)$objective[["swap"]] * attr(d, "Size"))
totals <- list(
  euclidean = lapply(numbers, function(x) total(dist(scale(x)))),
  manhattan = lapply(numbers, function(x) total(dist(scale(x), "manhattan"))),
  gower = lapply(mixed, function(x) total(daisy(x, "gower")))
)
roads <- pam(cities, 3)
people <- pam(daisy(survey, "gower"), 4)

# These rows have no tied distances, so the tree is unique.
d <- dist(scale(numbers$tumours[1:60, ]))
methods <- c(
  ward = "ward.D2", single = "single", complete = "complete", average = "average",
  weighted = "mcquitty", centroid = "centroid", median = "median"
)
trees <- lapply(methods, function(method) {
  squared <- method %in% c("centroid", "median")
  tree <- hclust(if (squared) d^2 else d, method)
  if (squared) tree$height <- sqrt(tree$height)
  list(
    height = tree$height, cuts = t(unname(cutree(tree, ks))), cophenetic = cor(d, cophenetic(tree))
  )
})

freeze("clustering", list(
  inertia = inertia,
  three = list(
    labels = unname(three$cluster), within = three$withinss,
    explained = three$betweenss / three$totss,
    silhouette = silhouette(three$cluster, dist(scale(numbers$penguins)))[, "sil_width"]
  ),
  totals = totals,
  roads = list(medoids = roads$medoids, labels = unname(roads$clustering)),
  people = list(
    medoids = as.integer(people$medoids) - 1, labels = unname(people$clustering),
    silhouette = silhouette(people$clustering, daisy(survey, "gower"))[, "sil_width"]
  ),
  gower = lapply(list(survey = survey, graded = graded), function(x) {
    unname(as.matrix(daisy(x, "gower"))[1:2, ])
  }),
  trees = trees,
  gower_heights = hclust(daisy(survey, "gower"), "average")$height
))
