# Written by scripts/config_reference.py from the classes in methprog.config.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  eligibility: {$ref: '#/$defs/EligibilityStep', description: Excludes patients from the training set of every fit. They are
      still scored and evaluated.}
  screen: {$ref: '#/$defs/ScreenStep', description: Computes Harrell's C of each CpG against survival. A CpG that passes is
      a PMC.}
  merge: {$ref: '#/$defs/MergeStep', description: 'Merges PMCs into regions, the PMRs.'}
  tiles: {$ref: '#/$defs/TilesStep', description: 'Replaces screen and merge: keeps the most variable tiles of neighbouring
      CpGs, found without the outcome. On arrays, or with `features: cpgs`, a tile may be one CpG. Genes use only max_features
      and min_c.'}
  split: {$ref: '#/$defs/SplitStep', description: 'Moves some discovery patients, stratified by event, into a hold-out set
      that validates. Genes only.'}
  genes: {$ref: '#/$defs/GenesStep', description: Keeps the genes in the config's `gene_list`.}
  differential: {$ref: '#/$defs/DifferentialStep', description: Keeps the genes that are differentially expressed between
      two groups of training samples.}
  pairs: {$ref: '#/$defs/PairsStep', description: Replaces features by their pairs. A pair is 1 in a sample where its first
      feature exceeds its second.}
  cox: {$ref: '#/$defs/CoxStep', description: 'Fits a univariate Cox model to each feature, with Wald''s test. Give max_p,
      max_fdr or both.'}
  subtypes: {$ref: '#/$defs/SubtypesStep', description: 'Beside the model, finds subtypes by consensus NMF of the genes that
      pass the cox step.'}
  fill: {$ref: '#/$defs/FillStep', description: 'Imputes missing values from the nearest training samples, for feature selection
      only.'}
  forest: {$ref: '#/$defs/ForestStep', description: 'Grows a random survival forest, which gives each feature a permutation
      importance.'}
  filter: {$ref: '#/$defs/FilterStep', description: Keeps the features that pass every threshold given.}
  lasso: {$ref: '#/$defs/LassoStep', description: Fits the coefficients by LASSO Cox regression.}
  stepwise: {$ref: '#/$defs/StepwiseStep', description: 'After the LASSO, fits multivariable Cox regression, dropping and
      restoring features while AIC falls.'}
  ridge: {$ref: '#/$defs/RidgeStep', description: 'Fits an ensemble of ridge Cox models under several priors, weighted and
      calibrated by cross-validation. Missing values are imputed with the mean.'}
  cutoff: {$ref: '#/$defs/CutoffStep', description: 'Freezes the model, and splits scores into two risk groups.'}
title: Steps
description: The settings of each step.
additionalProperties: false
$defs:
  EligibilityStep:
    type: object
    properties:
      min_follow_up_months: {type: number, minimum: 0, description: 'The minimum follow-up of a training patient, with or
          without an event.'}
    required: [min_follow_up_months]
    title: EligibilityStep
    description: Excludes patients from the training set of every fit. They are still scored and evaluated.
    additionalProperties: false
  ScreenStep:
    type: object
    properties:
      min_depth: {type: integer, minimum: 1, description: The depth that a CpG needs to have a level.}
      min_present: {type: number, maximum: 1, minimum: 0, description: The proportion of training samples in which a CpG needs
          a level.}
      min_c: {type: number, minimum: 0.5, exclusiveMaximum: 1, description: 'A PMC has max(C, 1 - C) above this.'}
      direction:
        enum: [both, more_risk, less_risk]
        type: string
        default: both
        description: Keep both kinds of hit, or only those where more methylation means more or less risk.
      contigs:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: integer}
        default: []
        description: The contigs to screen. An empty list means the numbered chromosomes.
    required: [min_depth, min_present, min_c]
    title: ScreenStep
    description: Computes Harrell's C of each CpG against survival. A CpG that passes is a PMC.
    additionalProperties: false
  MergeStep:
    type: object
    properties:
      max_distance: {type: integer, minimum: 3, description: PMCs are merged if their cytosines are less than this many bases
          apart.}
      min_pmcs: {type: integer, minimum: 1, description: The minimum number of PMCs in a region.}
      min_span: {type: integer, minimum: 0, description: 'A region spans more bases than this, from its first C to its last
          G.'}
      min_c: {type: number, minimum: 0.5, exclusiveMaximum: 1, description: 'A region''s own C is above this, in the direction
          of its PMCs.'}
      same_direction: {type: boolean, default: true, description: Merge only PMCs of one direction.}
      min_depth: {type: integer, minimum: 1, description: The total depth that a region needs to have a level.}
      level:
        enum: [pooled, mean]
        type: string
        default: pooled
        description: Methylated over total counts in the span, or the mean level of CpGs that reach min_depth.
    required: [max_distance, min_pmcs, min_span, min_c, min_depth]
    title: MergeStep
    description: Merges PMCs into regions, the PMRs.
    additionalProperties: false
  TilesStep:
    type: object
    properties:
      cpgs: {type: integer, maximum: 100, minimum: 1, description: The maximum number of CpGs in a tile.}
      min_cpgs: {type: integer, minimum: 1, description: The minimum number of CpGs in a tile of reads. One CpG alone varies
          most where it is a genetic variant.}
      max_distance: {type: integer, minimum: 1, description: 'A tile ends where the next cytosine is this many bases away,
          or more.'}
      min_depth: {type: integer, minimum: 1, description: The total depth that a tile needs to have a level.}
      min_present: {type: number, maximum: 1, minimum: 0, description: The proportion of training samples in which a tile
          needs a level.}
      max_features: {type: integer, minimum: 1, description: 'How many tiles are kept, ranked by their variance less the binomial
          sampling variance.'}
      min_c: {type: number, minimum: 0.5, exclusiveMaximum: 1, default: 0.6, description: 'Tiles with max(C, 1 - C) above
          this are listed as PMRs, and counted in each permutation. The model ignores it.'}
      contigs:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: integer}
        default: []
        description: The contigs to tile. An empty list means the numbered chromosomes.
    required: [cpgs, min_cpgs, max_distance, min_depth, min_present, max_features]
    title: TilesStep
    description: 'Replaces screen and merge: keeps the most variable tiles of neighbouring CpGs, found without the outcome.
      On

      arrays, or with `features: cpgs`, a tile may be one CpG. Genes use only max_features and min_c.'
    additionalProperties: false
  SplitStep:
    type: object
    properties:
      training: {type: number, maximum: 1, minimum: 0.1, description: The proportion that trains; 1 holds out nobody.}
    required: [training]
    title: SplitStep
    description: Moves some discovery patients, stratified by event, into a hold-out set that validates. Genes only.
    additionalProperties: false
  GenesStep:
    type: object
    properties: {}
    title: GenesStep
    description: Keeps the genes in the config's `gene_list`.
    additionalProperties: false
  DifferentialStep:
    type: object
    properties:
      by: {type: string, description: '`tumour`, for tumours against normal tissue; a gene, for mutated against not, from
          `mutations` or a clinical column GENE_mut; or a clinical column with two values.'}
      test:
        enum: [negative_binomial, moderated_t]
        type: string
        description: The test of edgeR or of limma. The second is used whenever the matrices do not hold counts.
      max_fdr: {type: number, maximum: 1, minimum: 0, description: A gene's false discovery rate is under this.}
      min_log2_change: {type: number, minimum: 0, default: 0, description: Its absolute log2 fold change is above this.}
    required: [by, test, max_fdr]
    title: DifferentialStep
    description: Keeps the genes that are differentially expressed between two groups of training samples.
    additionalProperties: false
  PairsStep:
    type: object
    properties:
      min_share: {type: number, maximum: 0.5, minimum: 0, default: 0, description: The minimum proportion of training samples
          with each of a pair's two values.}
      max_features: {type: integer, maximum: 5000, minimum: 2, default: 1500, description: 'The maximum number of features
          that are paired: those of best C, or else the most variable.'}
    title: PairsStep
    description: Replaces features by their pairs. A pair is 1 in a sample where its first feature exceeds its second.
    additionalProperties: false
  CoxStep:
    type: object
    properties:
      max_p: {type: number, maximum: 1, minimum: 0, description: A feature's p-value is under this.}
      max_fdr: {type: number, maximum: 1, minimum: 0, description: 'Its false discovery rate, by Benjamini and Hochberg, is
          under this.'}
      max_features: {type: integer, minimum: 1, default: 2000, description: 'The maximum number of features kept, by smallest
          p-value.'}
    title: CoxStep
    description: Fits a univariate Cox model to each feature, with Wald's test. Give max_p, max_fdr or both.
    additionalProperties: false
  SubtypesStep:
    type: object
    properties:
      ranks:
        type: array
        items: {type: integer, maximum: 10, minimum: 2}
        minItems: 1
        uniqueItems: true
        description: The numbers of subtypes to try.
      runs: {type: integer, maximum: 1000, minimum: 2, description: The number of factorisations for each rank.}
      max_genes: {type: integer, minimum: 1, default: 1000, description: 'The maximum number of genes to use, by smallest
          p-value.'}
      compare_with: {type: string, default: subtype, description: 'A clinical column of known subtypes to compare with, if
          the table has it.'}
    required: [ranks, runs]
    title: SubtypesStep
    description: Beside the model, finds subtypes by consensus NMF of the genes that pass the cox step.
    additionalProperties: false
  FillStep:
    type: object
    properties:
      neighbours: {type: integer, minimum: 1, description: How many samples are averaged.}
    required: [neighbours]
    title: FillStep
    description: Imputes missing values from the nearest training samples, for feature selection only.
    additionalProperties: false
  ForestStep:
    type: object
    properties:
      trees: {type: integer, maximum: 100000, minimum: 10, description: The number of trees in each forest.}
      mtry_factors:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        description: Features tried at a split, as multiples of the square root of their number.
      node_sizes:
        type: array
        items: {type: integer, minimum: 1}
        minItems: 1
        description: Node sizes to try. A node is split if it holds twice as many samples.
      cuts: {type: integer, minimum: 1, default: 10, description: The number of random cuts tried for each feature.}
    required: [trees, mtry_factors, node_sizes]
    title: ForestStep
    description: Grows a random survival forest, which gives each feature a permutation importance.
    additionalProperties: false
  FilterStep:
    type: object
    properties:
      min_c: {type: number, minimum: 0.5, exclusiveMaximum: 1, description: 'max(C, 1 - C) is above this.'}
      min_importance: {type: number, maximum: 1, minimum: 0, description: Importance is above this proportion of the largest.
          It needs a forest step before it.}
      min_sd: {type: number, minimum: 0, description: The standard deviation is above this.}
      min_mad: {type: number, minimum: 0, description: 'The median absolute deviation, scaled as R''s mad, is above this.'}
      max_zero_share: {type: number, maximum: 1, minimum: 0, description: The proportion of samples with a value of zero is
          at most this.}
    title: FilterStep
    description: Keeps the features that pass every threshold given.
    additionalProperties: false
  LassoStep:
    type: object
    properties:
      folds: {type: integer, maximum: 100, minimum: 3, description: 'The number of folds for choosing the penalty, stratified
          by event.'}
      repeats: {type: integer, maximum: 1000, minimum: 1, description: How many sets of folds the deviance is averaged over.}
      penalty:
        enum: [min, 1se]
        type: string
        default: min
        description: The penalty of minimum deviance, or the largest within one standard error of it.
      single_candidate:
        enum: [cox, lasso]
        type: string
        default: cox
        description: Fit a single candidate by unpenalised Cox regression, or by the LASSO all the same.
    required: [folds, repeats]
    title: LassoStep
    description: Fits the coefficients by LASSO Cox regression.
    additionalProperties: false
  StepwiseStep:
    type: object
    properties: {}
    title: StepwiseStep
    description: After the LASSO, fits multivariable Cox regression, dropping and restoring features while AIC falls.
    additionalProperties: false
  RidgeStep:
    type: object
    properties:
      spread_powers:
        type: array
        items: {type: number, maximum: 8, minimum: 0}
        minItems: 1
        maxItems: 5
        uniqueItems: true
        description: The prior SD of a standardised coefficient is proportional to the feature's SD to one of these powers.
      association_powers:
        type: array
        items: {type: number, maximum: 8, minimum: 0}
        minItems: 1
        maxItems: 5
        uniqueItems: true
        description: It is also proportional to the feature's absolute univariate z to one of these powers.
      penalty: {type: number, minimum: 0.01, description: The inverse of the prior variance of the log hazard ratio between
          patients.}
      folds: {type: integer, maximum: 100, minimum: 3, description: 'The number of folds for the ensemble and its calibration,
          stratified by event.'}
      max_features: {type: integer, minimum: 1, description: 'The panel budget: the maximum number of features in the model.'}
      panel_sizes:
        type: array
        items: {type: integer, minimum: 1}
        maxItems: 20
        uniqueItems: true
        default: [5, 10, 20, 50, 100, 200, 500]
        description: Smaller budgets, whose cross-validated C is reported.
    required: [spread_powers, association_powers, penalty, folds, max_features]
    title: RidgeStep
    description: 'Fits an ensemble of ridge Cox models under several priors, weighted and calibrated by cross-validation.
      Missing

      values are imputed with the mean.'
    additionalProperties: false
  CutoffStep:
    type: object
    properties:
      method:
        enum: [log_rank, roc, median]
        type: string
        default: log_rank
        description: By the largest log-rank statistic, by Youden's index in the ROC, or at the median.
      years: {type: number, exclusiveMinimum: 0, default: 3, description: The horizon of that ROC.}
      min_group: {type: number, exclusiveMaximum: 0.5, exclusiveMinimum: 0, default: 0.1, description: The minimum proportion
          of training samples on each side of the cutoff.}
      max_missing_weight: {type: number, minimum: 0, exclusiveMaximum: 1, default: 0.25, description: A sample is not scored
          if its missing features hold more than this proportion of the absolute coefficients.}
    title: CutoffStep
    description: Freezes the model, and splits scores into two risk groups.
    additionalProperties: false
