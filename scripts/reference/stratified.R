# Freezes R's value of each statistic that is stratified by cohort, on the table that statistics.R simulates.
# Usage: Rscript scripts/reference/stratified.R
suppressMessages({ library(survival); library(jsonlite) })

d <- read.delim("tests/reference/simulated.tsv")
d <- transform(d[!is.na(d$score), ], years = months / 12)
d$high <- d$score > median(d$score)
counts <- table(d$cohort, d$high)
weights <- prop.table(1 / rowSums(1 / counts))

standardise <- function(is_high) {
  fit <- survfit(Surv(years, event) ~ cohort, d[d$high == is_high, ])
  means <- summary(fit, rmean = 3)$table
  rates <- summary(fit, times = 3)
  combine <- function(estimate, error) c(sum(weights * estimate), sqrt(sum((weights * error)^2)))
  list(mean = combine(means[, "rmean"], means[, "se(rmean)"]), rate = combine(rates$surv, rates$std.err))
}

goodness_of_fit <- function() {
  fit <- coxph(Surv(years, event) ~ age + score + strata(cohort), d)
  predictor <- drop(cbind(d$age, d$score) %*% coef(fit))
  group_count <- sum(d$event) %/% 40
  d$group <- cut(predictor, quantile(predictor, 0:group_count / group_count), include.lowest = TRUE)
  initial <- c(coef(fit), rep(0, group_count - 1))
  coxph(Surv(years, event) ~ age + score + group + strata(cohort), d, init = initial, iter.max = 0)$score
}

write_json(
  list(
    versions = list(survival = as.character(packageVersion("survival"))),
    low = standardise(FALSE), high = standardise(TRUE),
    mantel_haenszel_p = sapply(d[c("sex", "grade")], function(x) mantelhaen.test(x, d$high, d$cohort, correct = FALSE)$p.value, simplify = FALSE),
    gronnesby_borgan = goodness_of_fit()
  ),
  "tests/reference/stratified.json", digits = I(12), auto_unbox = TRUE, pretty = TRUE
)
