# Freezes R's value of each statistic, on a simulated table with ties and gaps and on the MSK cohort.
# Usage: METHPROG_TEST_DATA=... Rscript scripts/reference/statistics.R
suppressMessages({
  library(survival); library(rms); library(riskRegression); library(maxstat); library(jsonlite)
})

simulated <- function(n = 260) {
  set.seed(1)
  d <- data.frame(
    score = round(rnorm(n), 1), age = round(rnorm(n, 60, 10)), sex = sample(c("f", "m"), n, TRUE),
    grade = sample(c("a", "b", "c"), n, TRUE), cohort = sample(c("east", "west"), n, TRUE),
    adjuvant = rbinom(n, 1, 0.4)
  )
  d$other <- round(0.5 * d$score + rnorm(n), 1)
  death <- rexp(n, exp(0.7 * d$score + 0.02 * (d$age - 60) + 0.4 * (d$cohort == "west")) / 30)
  censoring <- runif(n, 3, 110)
  d$months <- ceiling(pmin(death, censoring))
  d$event <- as.integer(death <= censoring)
  for (column in c("score", "other", "grade")) d[sample(n, 12), column] <- NA
  write.table(d, "tests/reference/simulated.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
  d
}

# tests/validate/test_analysis.py derives the same columns.
msk <- function() {
  raw <- read.delim(file.path(Sys.getenv("METHPROG_TEST_DATA"), "clinical/ihch_msk_2021_clinical.tsv.gz"))
  with(raw, data.frame(
    score = (log1p(CA19) - 4) / 3, age = AGE, sex = SEX, grade = TUMOR_GRADE, cohort = TREATMENT_GROUP,
    adjuvant = HAIC, other = BMI, months = os_months, event = os_event
  ))
}

with_limits <- function(estimate, error) unname(estimate + c(0, -1, 1) * qnorm(0.975) * error)
hazard_ratios <- function(fit) unname(with(summary(fit), cbind(conf.int[, -2, drop = FALSE], coefficients[, 5])))
c_index <- function(fit) with_limits(fit$concordance, sqrt(fit$var))
predicted <- function(score, years) 1 - exp(-0.3 * years * exp(0.6 * score))

at_horizon <- function(d, years) {
  fit <- Score(list(predicted(d$score, years)), Hist(years, event) ~ 1, d, times = years)
  observed <- function(rows) 1 - summary(survfit(Surv(years, event) ~ 1, d[rows, ]), times = years)$surv
  treated <- predicted(d$score, years) >= 0.3
  both <- d[!is.na(d$other), ]
  contrast <- Score(list(both$other, both$score), Hist(years, event) ~ 1, both, times = years, metrics = "auc")
  list(
    auc = with(fit$AUC$score, with_limits(AUC, se)),
    brier = with(fit$Brier$score[2], with_limits(Brier, se)), brier_null = fit$Brier$score$Brier[1],
    observed_over_expected = observed(TRUE) / mean(predicted(d$score, years)),
    net_benefit = mean(treated) * (observed(treated) - (1 - observed(treated)) * 0.3 / 0.7),
    auc_difference = with(contrast$AUC$contrasts, c(with_limits(delta.AUC, se), p))
  )
}

in_group <- function(d) {
  fit <- survfit(Surv(years, event) ~ 1, d)
  table <- summary(fit, rmean = 3)$table
  list(
    median = unname(table[c("median", "0.95LCL", "0.95UCL")]), mean = with_limits(table[[5]], table[[6]]),
    rates = with(summary(fit, times = c(1, 3, 5)), cbind(surv, lower, upper))
  )
}

paired_c <- function(d) {
  d <- d[!is.na(d$other), ]
  fits <- lapply(d[c("score", "other")], function(x) concordance(Surv(d$years, d$event) ~ x + strata(d$cohort), reverse = TRUE, influence = 1))
  with_limits(fits$score$concordance - fits$other$concordance, sqrt(sum((fits$score$dfbeta - fits$other$dfbeta)^2)))
}

splines <- function(d) {
  knots <- quantile(d$age, c(0.1, 0.5, 0.9))
  x <- cbind(rcspline.eval(d$age, knots, inclx = TRUE), d$score)
  fit <- coxph(Surv(d$years, d$event) ~ x)
  groups <- min(max(sum(d$event) %/% 40, 2), 10)
  group <- cut(fit$linear.predictors, quantile(fit$linear.predictors, 0:groups / groups), include.lowest = TRUE)
  test <- coxph(Surv(d$years, d$event) ~ x + group, init = c(coef(fit), rep(0, groups - 1)), iter.max = 0)
  rms_fit <- cph(Surv(years, event) ~ rcs(age, knots) + score, d, eps = 1e-8)
  list(weights = unname(coef(rms_fit)), gronnesby_borgan = test$score)
}

nomogram_model <- function(d) {
  d <- d[!is.na(d$grade), ]
  fit <- cph(Surv(years, event) ~ score + age + sex + grade, d, x = TRUE, y = TRUE, eps = 1e-8)
  set.seed(1)
  dxy <- rms::validate(fit, B = 1000)["Dxy", ]
  efron <- coxph(Surv(years, event) ~ score + age + sex + grade, d)
  list(
    c_index = unname(0.5 + dxy[c("index.orig", "index.corrected")] / 2),
    first_patient = as.list(d[1, c("score", "age", "sex", "grade")]),
    survival = summary(survfit(efron, d[1, ], ctype = 1), times = 1:3)$surv
  )
}

statistics <- function(d) {
  d <- transform(d[d$months >= 1 & !is.na(d$score), ], years = months / 12)
  d <- transform(d, high = score > median(score), z = score / sd(score), top = score > quantile(score, 0.75))
  d$quartile <- cut(d$score, quantile(d$score), include.lowest = TRUE, labels = FALSE)
  cox <- function(terms, rows = d) coxph(as.formula(paste("Surv(years, event) ~", terms, "+ strata(cohort)")), rows)
  late <- transform(d[d$years > 0.25, ], years = years - 0.25)
  cutpoint <- maxstat.test(Surv(years, event) ~ score, d, smethod = "LogRank", pmethod = "Lau94")
  interaction <- cox("z + z:sex + strata(sex)")
  list(
    c_index = c_index(concordance(Surv(years, event) ~ score, d, reverse = TRUE)),
    rcorr_cens = unname(rcorr.cens(-d$score, Surv(d$years, d$event))["C Index"]),
    stratified_c_index = c_index(concordance(Surv(years, event) ~ score + strata(cohort), d, reverse = TRUE)),
    uno_c_index = concordance(Surv(years, event) ~ score, d, reverse = TRUE, timewt = "n/G2", ymax = 3)$concordance,
    c_index_difference = paired_c(d),
    horizons = lapply(1:3, at_horizon, d = d),
    groups = list(low = in_group(d[!d$high, ]), high = in_group(d[d$high, ])),
    follow_up = sapply(split(d, d$cohort), function(own) summary(survfit(Surv(years, 1 - event) ~ 1, own))$table[["median"]]),
    log_rank = survdiff(Surv(years, event) ~ high + strata(cohort), d)$chisq,
    quartile_log_rank = survdiff(Surv(years, event) ~ quartile + strata(cohort), d)$chisq,
    top_step = hazard_ratios(cox("top", d[d$quartile >= 3, ])),
    hazard_ratio = hazard_ratios(cox("high")),
    hazard_ratio_per_sd = hazard_ratios(cox("z")),
    univariate_grade = hazard_ratios(cox("grade")),
    multivariable = hazard_ratios(cox("z + age + sex + grade")),
    likelihood_ratio = 2 * (cox("z + age + sex + grade")$loglik[2] - cox("age + sex + grade")$loglik[2]),
    proportional_hazards = cox.zph(cox("z"))$table[1, "chisq"],
    calibration_slope = unname(coef(cox("I(0.6 * score)"))),
    sex_interaction_p = summary(interaction)$coefficients[2, 5],
    therapy_high = hazard_ratios(cox("adjuvant", d[d$top, ])),
    therapy_interaction = hazard_ratios(cox("I(adjuvant * top) + adjuvant + age + sex + grade + strata(top)", late))[1, ],
    association_p = c(cor.test(d$score, d$age, method = "spearman", exact = FALSE)$p.value, kruskal.test(score ~ grade, d)$p.value),
    baseline_p = c(kruskal.test(age ~ cohort, d)$p.value, chisq.test(d$sex, d$cohort)$p.value),
    cutpoint = unname(c(survminer::surv_cutpoint(d, "years", "event", "score")$cutpoint$cutpoint, cutpoint$statistic, cutpoint$p.value)),
    splines = splines(d),
    nomogram = nomogram_model(d)
  )
}

packages <- c("survival", "Hmisc", "rms", "riskRegression", "maxstat", "survminer")
versions <- sapply(packages, function(name) as.character(packageVersion(name)), simplify = FALSE)
write_json(
  list(versions = versions, simulated = statistics(simulated()), msk = statistics(msk())),
  "tests/reference/statistics.json", digits = I(12), auto_unbox = TRUE, pretty = TRUE, na = "null"
)
