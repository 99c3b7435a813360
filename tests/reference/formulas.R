# The columns that model.matrix makes of R's everyday functions, on new rows; and fits by glm.
source("common.R")
library(splines)

homes <- load_data("homes")
homes$share <- homes$lot / 1e6
homes$size <- factor(ifelse(homes$bedrooms > 2, "large", "small"))
new <- homes[c(41, 60, 99, 150, 203, which.min(homes$price), which.max(homes$price)), ]
logit <- qlogis

terms <- c(
  "ns(price)", "ns(price, df=4)", "ns(price, 3, intercept=TRUE)",
  "ns(price, knots=c(150000, 200000), Boundary.knots=c(100000, 250000))",
  "ns(price, df=3, Boundary.knots=c(100000, 250000))",
  "cut(lot, c(0, 6000, 9000, Inf))", "cut(bedrooms, c(0, 2, 3, 6), right=F)",
  "cut(bedrooms, c(0, 2, 3, 6), include.lowest=T, labels=c('few', 'three', 'many'))",
  "asin(sqrt(share))", "logit(share)", "plogis(share)", "atan(share)",
  "as.numeric(size)", "interaction(size, lot > 7000)", "I(bedrooms %in% 1:2)",
  "factor(size, c('small', 'large'))", "relevel(size, ref='small')",
  "factor(size, levels=c('small', 'large'), labels=c('S', 'L'))",
  "size + price %in% size", "(lot + price) %in% size", "size / (lot + price)"
)
training <- homes[seq(1, 203, by = 2), ]
columns <- lapply(setNames(terms, terms), function(term) {
  frame <- model.frame(as.formula(paste("~", term)), training)
  about <- terms(frame)
  rows <- model.frame(about, new, xlev = .getXlevels(about, frame))
  unname(model.matrix(about, rows)[, -1, drop = FALSE])
})

homes$year <- 2010 + round(homes$lot / 20000 + homes$bedrooms)
homes$kind <- ifelse(homes$group == "Brookside", "brook", "other")
cubic <- glm(factor(kind) ~ poly(year, 3), binomial, homes)
turned <- glm(relevel(factor(kind), ref = "other") ~ bedrooms, binomial, homes)
partial <- with(homes, which(ifelse(bedrooms == 2, NA, lot) > 8000 | !(price < 2e5)))

freeze("formulas", list(
  new = as.integer(rownames(new)) - 1L, columns = columns, cubic = unname(fitted(cubic))[1:20],
  turned = unname(coef(turned)), subset = partial
))
