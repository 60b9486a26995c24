# Freezes randomForestSRC's error and importance for ten seeds, on the features that selection.R writes.
# Usage: Rscript scripts/reference/forest.R
suppressMessages({
  library(survival); library(randomForestSRC); library(jsonlite)
})
d <- read.delim("tests/reference/features.tsv")[1:42]

forest <- function(seed) {
  fit <- rfsrc(
    Surv(months, event) ~ ., d,
    ntree = 1000, mtry = 7, nodesize = 5, importance = "permute", use.uno = FALSE, seed = -seed
  )
  list(
    error = 1 - concordance(Surv(d$months, d$event) ~ fit$predicted.oob, reverse = TRUE)$concordance,
    importance = signif(unname(fit$importance), 4)
  )
}

write_json(
  list(versions = list(randomForestSRC = as.character(packageVersion("randomForestSRC"))), seeds = lapply(1:10, forest)),
  "tests/reference/forest.json", digits = I(11), auto_unbox = TRUE
)
