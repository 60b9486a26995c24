# Quantiles and correlations of real WGBS counts: IMR90, chromosome 22, two replicates
# (Lister et al. 2009, from Bioconductor's bsseq). Written by scripts/calibrate_simulator.py.
probabilities: [0.0, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65,
  0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.999]
spacing:
  quantiles: [1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0, 13.0, 17.0, 20.0, 24.0, 29.0, 33.0, 39.0, 46.0, 55.0,
    65.0, 80.0, 99.0, 127.0, 169.0, 255.0, 357.0, 521.74, 1272.548]
  neighbour_correlation: [0.216, 0.096]
relative_depth:
  quantiles: [0.041, 0.041, 0.082, 0.164, 0.246, 0.328, 0.41, 0.492, 0.574, 0.656, 0.697, 0.779, 0.861,
    0.943, 1.025, 1.148, 1.23, 1.394, 1.517, 1.681, 1.927, 2.297, 2.584, 2.953, 4.183]
  neighbour_correlation: [0.672, 0.174]
level:
  quantiles: [0.036, 0.143, 0.2, 0.276, 0.4, 0.5, 0.583, 0.652, 0.71, 0.76, 0.8, 0.833, 0.862, 0.882,
    0.9, 0.92, 0.936, 0.947, 0.958, 0.97, 1.0, 1.0, 1.0, 1.0, 1.0]
  neighbour_correlation: [0.554, 0.35]
level_spacing_correlation: -0.176
mean_depth: 12.19
