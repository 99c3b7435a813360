# PLS2 of the group indicators, and principal components, each followed by LDA, for every fourth
# row from the other rows. The wide data is a formula of its row and column, so it needs no file.
source("common.R")

waves <- outer(1:48, 1:120, function(i, j) sin(i * j / 40 + i^2) + cos(i * j^2) / 3 + (i %% 3) * sin(j / 9) / 4)
cases <- list(
  iris = list(load_data("iris"), "species", 3),
  tumours = list(load_data("tumours"), "diagnosis", 4),
  waves = list(data.frame(waves, group = factor(1:48 %% 3)), "group", 4)
)

results <- list()
for (name in names(cases)) for (standardize in c(TRUE, FALSE)) {
  data <- cases[[name]][[1]]
  k <- cases[[name]][[3]]
  new <- seq_len(nrow(data)) %% 4 == 0
  y <- data[!new, cases[[name]][[2]]]
  x <- as.matrix(data[names(data) != cases[[name]][[2]]])
  x <- scale(x, colMeans(x[!new, ]), if (standardize) apply(x[!new, ], 2, sd) else FALSE)
  shown <- head(x[new, ], 12)
  indicators <- model.matrix(~ y - 1)
  fit <- pls::plsr(indicators ~ x[!new, ], ncomp = k, method = "oscorespls", tol = 1e-10, maxit = 1e5)
  explained <- colSums(fit$Yloadings^2) * colSums(fit$scores^2)
  pca <- prcomp(x[!new, ], rank. = k)
  lda <- MASS::lda(pca$x, y)
  results[[length(results) + 1]] <- list(
    data = name, response = cases[[name]][[2]], standardize = standardize, k = k,
    scores = unname(shown %*% fit$projection), loadings = head(unname(unclass(fit$loadings)), 10),
    vip = c(sqrt(ncol(x) * unclass(fit$loading.weights)^2 %*% explained / sum(explained))),
    r2y = 1 - sum(fit$residuals[, , k]^2) / sum(scale(indicators, scale = FALSE)^2),
    r2x = unname(cumsum(pls::explvar(fit))) / 100,
    pls_functions = unname(predict(MASS::lda(unclass(fit$scores), y), shown %*% fit$projection)$x),
    rotation = head(unname(pca$rotation), 10),
    posterior = unname(predict(lda, predict(pca, shown))$posterior),
    functions = unname(predict(lda, predict(pca, shown))$x)
  )
}
freeze("components", results)
