# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  experiment:
    data: data/examples/causal/nsw.csv
    outcome: re78
    columns:
      treat: {label: Training, levels: {0: "no", 1: "yes"}}
      educ: {label: Schooling, unit: years}
      hisp: {label: Hispanic}
      marr: {label: Married}
      nodegree: {label: No diploma}
      re74: {label: Earnings in 1974, unit: $}
      re75: {label: Earnings in 1975, unit: $}
      re78: {label: Earnings in 1978, unit: $}
  survey:
    data: data/examples/causal/lalonde.csv
    outcome: re78
    columns:
      treat: {label: Training, levels: {0: "no", 1: "yes"}}
      educ: {label: Schooling, unit: years}
      race: {levels: {black: Black, hispan: Hispanic, white: White}}
      nodegree: {label: No diploma}
      re74: {label: Earnings in 1974, unit: $}
      re75: {label: Earnings in 1975, unit: $}
      re78: {label: Earnings in 1978, unit: $}
    clean:
      - {derive: age_squared, as: age**2}
  peas:
    data: data/examples/causal/npk.csv
    outcome: yield
    columns:
      N: {label: Nitrogen, levels: {0: "no", 1: "yes"}}
      yield: {unit: lb per plot}
  readers:
    data: data/examples/causal/tal_or.csv
    outcome: reaction
    columns:
      cond: {label: Placement, levels: {0: inside page, 1: front page}}
      pmi: {label: Presumed influence}
      reaction: {label: Intention to buy}
  guinea_pigs:
    data: data/examples/causal/toothgrowth.csv
    outcome: len
    columns:
      len: {label: Cell length}
      supp: {label: Supplement, levels: {VC: ascorbic acid, OJ: orange juice}}
      dose: {type: category, unit: mg a day}
  mothers:
    data: data/examples/causal/fertility.csv
    outcome: morekids
    columns:
      morekids: {label: Third child}
      gender1: {label: First child, levels: {f: girl, m: boy}}
      gender2: {label: Second child, levels: {f: girl, m: boy}}
      afam: {label: African American}
      other: {label: Other ethnicity}
    clean:
      - {derive: same_sex, as: gender1 == gender2}
  young_men:
    data: data/examples/causal/college.csv
    outcome: lwage
    columns:
      lwage: {label: Log wage}
      educ: {label: Schooling, unit: years}
      nearc4: {label: College nearby}
    clean:
      - {derive: exper_squared, as: exper**2}
  states:
    data: data/examples/causal/castle.csv
    outcome: log_homicide_rate
    group: sid
    clean:
      - {filter: "law_year in [0, 2006]", reason: Passed the law in another year}
      - {filter: year != 2006, reason: The year in which the laws came in}
      - {derive: castle_law, as: law_year == 2006}
      - {derive: log_homicide_rate, as: log(homicide)}
  patients:
    data: data/examples/causal/trial.csv
    outcome: score
    columns:
      drug: {levels: {0: "no", 1: "yes"}}

inference:
  new_trial: {method: random_assignment, table: experiment, covariates: [age, educ, nodegree, re75]}
  training:
    method: treatment_effect
    table: experiment
    treatment: treat
    assignment: randomized
    covariates: [age, educ, black, hisp, marr, nodegree, re74, re75]
  blocking: {method: handbook.causal.designs.blocking_gain}
  nitrogen: {method: treatment_effect, table: peas, treatment: N, assignment: randomized, blocks: block}
  knockout: {method: handbook.causal.designs.gene_knockout}
  tutoring:
    method: causal_graph
    cause: tutoring
    effect: grades
    latent: [motivation]
    arrows:
      - income -> tutoring -> practice -> grades
      - income -> school -> grades
      - motivation -> attendance -> tutoring
      - motivation -> grades
      - tutoring -> award
      - grades -> award
  proxies: {method: handbook.causal.biases.confounding_and_proxies, correlations: [0.95, 0.8, 0.6, 0.3]}
  careers: {method: handbook.causal.biases.collider}
  front_page: {method: mediation, table: readers, treatment: cond, mediator: pmi}
  juice: {method: moderation, table: guinea_pigs, treatment: supp, treated: orange juice, moderator: dose}
  third_child:
    method: treatment_effect
    table: mothers
    treatment: same_sex
    assignment: as_if_random
    covariates: [age, gender1, afam, hispanic, other]
  weighted:
    method: propensity_weighting
    table: survey
    treatment: treat
    covariates: [age, age_squared, educ, race, married, nodegree, re74, re75]
  known_effect: {method: handbook.causal.biases.hidden_confounder}
  schooling:
    method: instrumental_variables
    table: young_men
    treatment: educ
    instruments: [nearc4]
    covariates: [exper, exper_squared, black, smsa, south]
  castle: {method: difference_in_differences, table: states, treatment: castle_law, time: year, start: 2007}
  prescribe:
    method: treatment_rule
    table: patients
    treatment: drug
    covariates: [age, marker, weight]
    better: higher
    true_effect: true_effect
  responders:
    method: responder_subgroup
    table: patients
    treatment: drug
    covariates: [age, marker, weight]
    better: higher
    true_effect: true_effect
