# ROC figures of two logistic regressions, fitted to the odd rows and assessed on the even ones.
source("common.R")
suppressMessages(library(pROC))

tumours <- load_data("tumours")
odd <- seq_len(nrow(tumours)) %% 2 == 1
curve <- function(formula, rows) {
  fit <- glm(formula, binomial, tumours[odd, ], control = list(epsilon = 1e-14))
  roc(rows$diagnosis, predict(fit, rows, type = "response"), direction = "<", quiet = TRUE)
}
first <- curve(diagnosis ~ texture + smoothness, tumours[!odd, ])
second <- curve(diagnosis ~ radius, tumours[!odd, ])
test <- roc.test(first, second, method = "delong", paired = TRUE)
rates <- c("sensitivity", "specificity", "ppv", "npv")
half <- coords(first, 0.5, ret = c("tp", "fn", "tn", "fp"))
exact <- function(hits, misses) {
  c(hits / (hits + misses), binom.test(hits, hits + misses)$conf.int)
}

freeze("roc", list(
  auc = as.numeric(ci.auc(first, method = "delong"))[c(2, 1, 3)],
  thresholds = as.list(coords(first, "all", ret = c("threshold", rates))),
  rates = with(half, list(
    accuracy = exact(tp + tn, fp + fn), sensitivity = exact(tp, fn), specificity = exact(tn, fp),
    ppv = exact(tp, fp), npv = exact(tn, fn)
  )),
  test = list(statistic = unname(test$statistic), pvalue = test$p.value, limits = test$conf.int)
))
