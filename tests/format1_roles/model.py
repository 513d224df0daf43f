agreement_weight = 0.2
