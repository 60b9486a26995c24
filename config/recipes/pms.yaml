# The paper's appendix is not available. Settings marked * are our reading: see docs/methods.md.
source: >-
  Epigenome-wide development and validation of a prognostic methylation score in intrahepatic
  cholangiocarcinoma based on machine learning strategies. doi:10.21037/hbsn-21-424
steps:
  - eligibility:
      min_follow_up_months: 1
  - screen:
      min_depth: 5 # *
      min_present: 0.8 # *
      min_c: 0.6
  - merge:
      max_distance: 300
      min_pmcs: 3
      min_span: 200
      min_c: 0.6
      min_depth: 5 # *
  - fill:
      neighbours: 10 # *
  - forest:
      trees: 1000 # *
      mtry_factors: [0.5, 1, 2] # *
      node_sizes: [3, 5, 15] # *
  - filter:
      min_c: 0.65
      min_importance: 0.1
      min_sd: 0.1
  - lasso:
      folds: 10
      repeats: 100
  - cutoff: {}
