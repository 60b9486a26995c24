# Published scores for intrahepatic cholangiocarcinoma. docs/clinical.md gives their columns and sources,
# and says what could not be confirmed. `strata` gives the least score in each; the default is quartiles.
ajcc8:
  # IA, IB, II, IIIA, IIIB and IV score 1 to 6. In a formula, T1b is 1.2.
  formula: >-
    6 if m_stage >= 1 else 5 if n_stage >= 1 or t_stage >= 4 else 4 if t_stage >= 3
    else 3 if t_stage >= 2 else 2 if t_stage >= 1.2 else 1 if t_stage >= 1 else 0
  strata: {I: 0, II: 3, III: 4, IV: 6}
  high_risk_from: 5
megna:
  formula: (tumour_number > 1) + (extrahepatic_extension > 0) + (high_grade > 0) + (node_positive > 0) + (age > 60)
  strata: {"0": 0, "1": 1, "2": 2, "3 or more": 3}
ehbsh:
  formula: >-
    log(1.001) * ca19_9 + log(1.011) * cea + log(1.605) * (vascular_invasion > 0)
    + log(1.592) * (extrahepatic_extension > 0) + log(2.057) * (node_positive > 0) + log(1.078) * tumour_size
    + (log(6.096) if tumour_number >= 4 else log(1.582) if tumour_number >= 2 else 0)
jhusm:
  refit: [age, tumour_size, tumour_number > 1, node_positive, vascular_invasion, cirrhosis]
  splines: [age, tumour_size]
