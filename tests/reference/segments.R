source("common.R")

numbers <- list(
  iris = load_data("iris")[1:4],
  penguins = na.omit(load_data("penguins")[3:6]),
  tumours = Filter(is.numeric, load_data("tumours"))
)

from_ward <- lapply(numbers, function(data) {
  x <- scale(data)
  tree <- hclust(dist(x), "ward.D2")
  lapply(2:5, function(k) {
    start <- cutree(tree, k)
    found <- kmeans(x, rowsum(x, start) / tabulate(start), iter.max = 100)
    list(columns = names(data), k = k, inertia = found$tot.withinss, sizes = sort(found$size))
  })
})

cities <- as.dist(as.matrix(load_data("cities")[-1]))
cuts <- lapply(c("single", "complete", "average"), function(linkage) {
  tree <- hclust(cities, linkage)
  heights <- c(0, 400, 900, tree$height[c(5, 17)], 9000)
  list(linkage = linkage, heights = heights, labels = t(unname(cutree(tree, h = heights))))
})

# Columns that took no part: three clusters of the penguins' bills, and a map of them.
penguins <- na.omit(load_data("penguins"))
bills <- scale(penguins[c("bill_length_mm", "bill_depth_mm")])
cluster <- factor(cutree(hclust(dist(bills), "ward.D2"), 3))
mass <- penguins$body_mass_g
island <- chisq.test(cluster, penguins$island)
outside <- list(
  means = sort(unname(tapply(mass, cluster, mean))),
  sds = sort(unname(tapply(mass, cluster, sd))),
  pvalue = max(oneway.test(mass ~ cluster)$p.value, oneway.test(mass ~ cluster, var.equal = TRUE)$p.value),
  eta2 = summary(lm(mass ~ cluster))$r.squared,
  chi2 = unname(island$statistic),
  rsq = summary(lm(mass ~ cmdscale(dist(bills))))$r.squared,
  slopes = abs(unname(coef(lm(mass ~ cmdscale(dist(bills))))[-1]))
)

freeze("segments", list(from_ward = from_ward, cuts = cuts, outside = outside))
