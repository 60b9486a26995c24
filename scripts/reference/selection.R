# Freezes R's screen and LASSO on simulated features with ties.
# Needs glmnet 4: version 5 gives deviance per patient, not per event.
# Usage: Rscript scripts/reference/selection.R
suppressMessages({
  library(survival); library(glmnet); library(jsonlite)
})
set.seed(1)
n <- 110
p <- 130
factors <- matrix(rnorm(n * 3), n)
x <- matrix(rnorm(n * p), n)
x[, 1:18] <- 0.6 * x[, 1:18] + factors[, rep(1:3, 6)]
x <- round(100 * plogis(x))
death <- rexp(n, exp(factors %*% c(0.9, -0.7, 0.5)) / 30)
censoring <- runif(n, 3, 110)
d <- data.frame(months = ceiling(pmin(death, censoring)), event = as.integer(death <= censoring), x = x)
write.table(d, "tests/reference/features.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
y <- Surv(d$months, d$event)

# Multiples of 7 stand for missing values.
screen <- apply(x, 2, function(level) concordance(y ~ ifelse(level %% 7 == 0, NA, level), reverse = TRUE)$concordance)

lasso <- function(n_features, seed) {
  set.seed(seed)
  folds <- integer(n)
  folds[order(d$event, runif(n))] <- rep_len(1:10, n)
  own <- x[, 1:n_features] / 100
  default <- suppressWarnings(cv.glmnet(own, y, family = "cox", foldid = folds))
  # Given its penalties, cv.glmnet fits each fold at exactly those; by default it interpolates.
  penalties <- head(default$lambda, default$index[1] + 5)
  exact <- cv.glmnet(own, y, family = "cox", foldid = folds, lambda = penalties, thresh = 1e-12)
  list(
    n_features = n_features, folds = folds, lambda_min = default$lambda.min,
    weights = as.vector(coef(exact, s = default$lambda.min)), deviance = exact$cvm, deviance_error = exact$cvsd
  )
}

packages <- c("survival", "glmnet")
write_json(
  list(
    versions = sapply(packages, function(name) as.character(packageVersion(name)), simplify = FALSE),
    screen = screen, lasso = Map(lasso, c(130, 130, 130, 40, 40, 8), 1:6)
  ),
  "tests/reference/selection.json", digits = I(11), auto_unbox = TRUE
)
