destination: site
template:
  bootstrap: 5

reference:
- title: Conditional distributions
  contents: [cme, predict.kembed_cme, expected_value, simulate.kembed_cme, summary.kembed_cme,
             score_predictions, residuals.kembed_cme, plot.kembed_cme, embedding, risk,
             conditional_covariance, kernel_bayes]
- title: Dynamics
  contents: [kedmd, eigenvalues, modes, predict.kembed_kedmd, plot.kembed_kedmd, metastable_sets,
             singular_functions, operator_matrix, timescales, ck_test, backtest, systems]
- title: Distances and tests
  contents: [kme, plot.kembed_kme, mmd, witness, operator_distance, mmd_test, hsic_test, cme_test,
             transition_test, plot.kembed_test]
- title: Kernels and Gram matrices
  contents: [kembed_kernel, as_kernel, resolve_kernel, gram, gram_factor]
- title: Large data
  contents: [shards, fit_control, kembed_threads]
- title: The package
  contents: [kembed-package, tidy.kembed, autoplot.kembed]

articles:
- title: Articles
  navbar: ~
  contents: [kembed, operators, embeddings, dynamics, testing, large-data, migration, methods]
