# Written by scripts/config_reference.py from the classes in methprog.config.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  title: {type: string, default: Prognostic score, description: The heading of the report.}
  recipe:
    oneOf:
    - {type: string}
    - type: array
      items: {type: string}
      minItems: 1
      maxItems: 8
      uniqueItems: true
    default: pms
    description: A recipe's name, or the path of a recipe file. Of a list, the best in cross-validation is taken.
  steps:
    type: object
    additionalProperties: {type: object, additionalProperties: true}
    default: {}
    description: 'Changes to the recipe, by step: `{screen: {min_c: 0.62}}`.'
  model: {type: string, description: 'A model.json, table of weights or published model to validate instead of fitting one.
      Every cohort then validates.'}
  assay:
    enum: [bisulfite, array, expression]
    type: string
    default: bisulfite
    description: What was measured. `array` is methylation arrays.
  features:
    enum: [regions, cpgs]
    type: string
    default: regions
    description: Merge hits into regions, or keep single CpGs where probes are too sparse to merge.
  reference: {type: string, description: 'The FASTA, gzipped or not, that the reads were aligned to. Bisulfite only.'}
  genome_build: {type: string, description: 'The build''s name, for the model. Human and mouse references are recognised without
      it.'}
  samples: {type: string, description: The sample sheet. Bisulfite only.}
  calls_format: {type: string, default: auto, description: 'The columns of files of calls that are not recognised, in order:
      `chrom pos methylated unmethylated`. A column of this name in the sample sheet overrides it.'}
  mask: {type: string, description: A BED or VCF of variants. CpGs that they overlap are dropped from every sample. Bisulfite
      only.}
  reads: {$ref: '#/$defs/ReadsConfig'}
  matrices:
    type: array
    items: {type: string}
    minItems: 1
    uniqueItems: true
    description: Matrices of probes or genes by samples. Arrays and expression only.
  manifest: {type: string, description: 'A table of probe, chrom and pos, for matrices that carry probe ids alone.'}
  expression: {$ref: '#/$defs/ExpressionConfig'}
  gene_list:
    oneOf:
    - {type: string}
    - type: array
      items: {type: string}
      minItems: 1
    - {$ref: '#/$defs/GeneListFile'}
    description: 'The candidates for a recipe''s `genes` step: a list, a file of genes, or `{path: FILE.gmt, sets: [NAME]}`.
      Without it, all genes are candidates.'
  restrict_to:
    oneOf:
    - {type: string}
    - type: array
      items: {type: string}
      minItems: 1
    - {$ref: '#/$defs/GeneListFile'}
    description: Limits the candidates to these genes, such as another platform's. It takes the forms of `gene_list`, or a
      matrix.
  scaling:
    enum: [none, cohort]
    type: string
    description: '`cohort` takes each gene''s z-score within each cohort, and the model then rejects a single sample. Without
      this key nothing is scaled, and a cohort on another scale is an error; `none` accepts it, with a warning.'
  mutations: {$ref: '#/$defs/MutationsConfig'}
  clinical:
    oneOf:
    - {type: string}
    - type: object
      additionalProperties:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ClinicalTableConfig'}
      minProperties: 1
    description: 'The clinical table, or a mapping from cohort to its own table: a path, or `path` with its own `columns`,
      `outcome`, `rows` and `worksheet`.'
  columns:
    type: object
    additionalProperties: {type: string}
    default: {}
    description: 'The clinical table''s own names for columns: `{sample: PATIENT_ID, centre: site}`.'
  rows:
    type: object
    additionalProperties:
      oneOf:
      - {type: string}
      - {type: integer}
      - {type: boolean}
      - type: array
        items: {}
        minItems: 1
    description: 'The rows of the clinical table to keep, by column: `{type: [LIHC, CHOL]}`. Without this key, all.'
  worksheet: {type: string, description: 'The clinical table''s worksheet, in an xlsx where several have the columns.'}
  discovery:
    type: array
    items: {type: string}
    minItems: 1
    default: [discovery]
    description: The cohorts that train. Any others validate, each alone and pooled.
  outcome: {$ref: '#/$defs/OutcomeConfig'}
  endpoints:
    type: object
    additionalProperties: {$ref: '#/$defs/EndpointConfig'}
    maxProperties: 6
    default: {}
    description: 'Further outcomes to test the score against, each as `outcome`, whose unit is the default: `{relapse-free:
      {time: rfs_days, event: rfs_event}}`.'
  adjust_for:
    type: array
    items: {type: string}
    uniqueItems: true
    default: []
    description: Clinical columns that are fitted beside the features with no penalty. They are not part of the score.
  follow_up: {$ref: '#/$defs/FollowUpConfig'}
  valid_values:
    type: object
    additionalProperties:
      type: array
      items: {type: number}
    default: {}
    description: 'By clinical column, values that are measurements although they look like missing-value codes or are out
      of range: `{afp: [999]}`.'
  covariates:
    type: array
    items: {type: string}
    uniqueItems: true
    description: Clinical columns known at baseline, for the adjusted and subgroup analyses. Without this key, those of age,
      sex, stage and grade that the table has.
  categorical:
    type: array
    items: {type: string}
    uniqueItems: true
    default: []
    description: Numeric columns that are categorical and not continuous.
  derived:
    type: object
    additionalProperties: {type: string, maxLength: 2000}
    default: {}
    description: 'New columns, each from a formula: `{large: tumour_size > 5}`.'
  multivariable_entry_p: {type: number, maximum: 1, exclusiveMinimum: 0, default: 1, description: A covariate enters the multivariable
      model if its univariate p-value is at most this. The paper used 0.05.}
  comparators:
    type: object
    additionalProperties:
      oneOf:
      - {type: string, maxLength: 2000}
      - {$ref: '#/$defs/ComparatorConfig'}
    maxProperties: 7
    default: {}
    description: 'Scores to compare with, by name: a published one (ajcc8, megna, ehbsh, jhusm, hcc-45-pairs, hcc-13-genes),
      a column, a formula, a mapping as in resources/comparators.yaml, `{weights: FILE}`, or `{genes: LIST}` to refit.'
  therapy: {$ref: '#/$defs/TherapyConfig'}
  resampling: {$ref: '#/$defs/ResamplingConfig'}
  qc: {$ref: '#/$defs/QcConfig'}
  horizons: {$ref: '#/$defs/HorizonsConfig'}
  references: {$ref: '#/$defs/ReferencesConfig', description: 'What the biology sections need. Each is a path, a name from
      `methprog download --list`, or `{path: ..., build: ...}`.'}
  downloads: {$ref: '#/$defs/DownloadsConfig'}
  biology: {$ref: '#/$defs/BiologyConfig'}
  engines: {$ref: '#/$defs/EnginesConfig'}
  shards: {type: integer, maximum: 10000, minimum: 0, default: 0, description: The jobs that share the screen; 0 gives one
      for each 100 Mb of reference. Results do not change.}
  store: {type: string, pattern: '^[^{}]+$', default: store, description: 'The directory of imported counts, which projects
      can share.'}
  results: {type: string, pattern: '^[^{}]+$', default: results, description: The directory for results.}
  seed: {type: integer, minimum: 0, default: 1, description: The seed of every random number generator.}
required: [clinical]
title: ProjectConfig
description: The configuration of a methprog project. Paths are relative to the project directory.
additionalProperties: false
$defs:
  GeneListFile:
    type: object
    properties:
      path: {type: string}
      sets:
        type: array
        items: {type: string}
        uniqueItems: true
        default: []
    required: [path]
    title: GeneListFile
    description: A file of genes; of a GMT file, the union of `sets`, or of all its sets.
    additionalProperties: false
  OutcomeOverrides:
    type: object
    properties:
      time: {type: string}
      event: {type: string}
      censored_time: {type: string, description: 'The column of last contact, where `time` is filled in only for patients
          with an event.'}
      start: {type: string, description: The column of the date on which follow-up starts. The columns of time are then dates
          too.}
      date_order:
        enum: [dmy, mdy, ymd]
        type: string
        description: The order of day, month and year, where the dates are ambiguous.
      unit:
        enum: [days, weeks, months, years]
        type: string
        description: The unit of time. Required, except with `start`.
      event_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean an event, if they are not 1 or a plain word such as Dead.
      censored_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean no event. Given together with event_values.
    title: OutcomeOverrides
    description: The keys of `outcome` that one clinical table changes.
    additionalProperties: false
  ClinicalTableConfig:
    type: object
    properties:
      path: {type: string}
      columns:
        type: object
        additionalProperties: {type: string}
        default: {}
      outcome: {$ref: '#/$defs/OutcomeOverrides'}
      rows:
        type: object
        additionalProperties:
          oneOf:
          - {type: string}
          - {type: integer}
          - {type: boolean}
          - type: array
            items: {}
            minItems: 1
      worksheet: {type: string}
      endpoints:
        type: object
        additionalProperties: {$ref: '#/$defs/EndpointConfig'}
        maxProperties: 6
        default: {}
    required: [path]
    title: ClinicalTableConfig
    description: One cohort's clinical table, with the settings that apply to it alone.
    additionalProperties: false
  EndpointConfig:
    type: object
    properties:
      time: {type: string}
      event: {type: string}
      censored_time: {type: string, description: 'The column of last contact, where `time` is filled in only for patients
          with an event.'}
      start: {type: string, description: The column of the date on which follow-up starts. The columns of time are then dates
          too.}
      date_order:
        enum: [dmy, mdy, ymd]
        type: string
        description: The order of day, month and year, where the dates are ambiguous.
      unit:
        enum: [days, weeks, months, years]
        type: string
        description: The unit of time. Required, except with `start`.
      event_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean an event, if they are not 1 or a plain word such as Dead.
      censored_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean no event. Given together with event_values.
    required: [time, event]
    title: EndpointConfig
    description: A further outcome, which must name its columns.
    additionalProperties: false
  ComparatorConfig:
    type: object
    properties:
      formula: {type: string, maxLength: 2000}
      refit:
        type: array
        items: {type: string}
        uniqueItems: true
      weights: {type: string}
      genes:
        oneOf:
        - {type: string}
        - type: array
          items: {type: string}
          minItems: 1
        - {$ref: '#/$defs/GeneListFile'}
      splines:
        type: array
        items: {type: string}
        uniqueItems: true
        default: []
      strata:
        type: object
        additionalProperties: {type: number}
        minProperties: 2
      high_risk_from: {type: number}
    title: ComparatorConfig
    description: A score to compare with, defined by one of `formula`, `refit`, `weights` and `genes`.
    additionalProperties: false
  ReferenceFile:
    type: object
    properties:
      path: {type: string}
      build: {type: string}
      split: {type: boolean, default: false}
    required: [path]
    title: ReferenceFile
    description: A path, or a name from the catalogue. With `split`, each label of a BED file is a track.
    additionalProperties: false
  IgnoredBasesConfig:
    type: object
    properties:
      read1_start: {type: integer, maximum: 1000, minimum: 0, default: 0, description: At the 5' end of read 1.}
      read1_end: {type: integer, maximum: 1000, minimum: 0, default: 0, description: At its 3' end.}
      read2_start: {type: integer, maximum: 1000, minimum: 0, default: 0, description: At the 5' end of read 2.}
      read2_end: {type: integer, maximum: 1000, minimum: 0, default: 0, description: At its 3' end.}
    title: IgnoredBasesConfig
    additionalProperties: false
  VariantFilterConfig:
    type: object
    properties:
      min_opposite_depth: {type: integer, minimum: 0, default: 5, description: The reads of the opposite strand needed to
          test a cytosine; 0 turns the variant filter off.}
      max_fraction: {type: number, maximum: 1, exclusiveMinimum: 0, default: 0.25, description: 'A CpG is dropped from a sample
          if this proportion of those reads, or more, shows a variant.'}
    title: VariantFilterConfig
    additionalProperties: false
  ReadsConfig:
    type: object
    properties:
      kit: {type: string, default: wgbs, description: 'The library kit, from resources/kits.yaml. A `kit` column in the sample
          sheet overrides it.'}
      aligner:
        enum: [builtin, bismark]
        type: string
        default: builtin
        description: The aligner for FASTQ. The built-in one takes directional libraries only.
      extractor:
        enum: [builtin, methyldackel, bismark]
        type: string
        default: builtin
        description: The program that counts calls in the alignments.
      clip:
        type: array
        items: {type: integer, maximum: 1000, minimum: 0}
        minItems: 4
        maxItems: 4
        description: Bases to cut before alignment, instead of the kit's, as [start 1, end 1, start 2, end 2].
      deduplicate: {type: boolean, default: true, description: 'Mark duplicates, unless that is done, and exclude them. It
          never applies to RRBS.'}
      min_mapq: {type: integer, maximum: 255, minimum: 0, default: 10, description: The minimum mapping quality of a read.
          Bismark's extractor has no such filter.}
      min_base_quality: {type: integer, maximum: 93, minimum: 0, default: 5, description: The minimum quality of a base. Bismark's
          extractor has no such filter.}
      proper_pairs_only: {type: boolean, default: true, description: Exclude a paired read whose mate is unmapped or discordant.}
      ignore: {$ref: '#/$defs/IgnoredBasesConfig', description: 'Bases of each aligned read, as it was sequenced, that give
          no call. The M-bias plot shows how many.'}
      variants: {$ref: '#/$defs/VariantFilterConfig'}
      split_gb: {type: number, exclusiveMinimum: 0, default: 4, description: A lane is aligned in parts of about this many
          GB of FASTQ. Results do not change.}
    title: ReadsConfig
    additionalProperties: false
  ExpressionConfig:
    type: object
    properties:
      scale:
        oneOf:
        - enum: [auto, counts, log-counts, linear, log, centred]
          type: string
        - type: object
          additionalProperties:
            enum: [auto, counts, log-counts, linear, log, centred]
            type: string
        default: auto
        description: 'What the matrices hold: auto, counts, log-counts (log2(count + 1), as Xena''s), linear (FPKM, TPM, intensities),
          log, or centred (z-scores, log ratios). Or a mapping from a matrix''s path to one of those.'
      annotation:
        oneOf:
        - {type: string}
        - type: array
          items: {type: string}
        default: []
        description: GTFs, or tables of `gene` with `id` or `length`. They map ids and probes to symbols, and give lengths.
      min_present: {type: number, maximum: 1, exclusiveMinimum: 0, default: 0.8, description: The proportion of training samples
          in which a gene needs a value.}
      tissue_column: {type: string, default: sample_type, description: 'A clinical column that marks normal, recurrent and
          metastatic samples. TCGA barcodes need none.'}
    title: ExpressionConfig
    additionalProperties: false
  MutationsConfig:
    type: object
    properties:
      table: {type: string, description: 'A MAF, or a matrix of genes by samples with 1 for mutated. Clinical columns named
          GENE_mut need none.'}
      genes:
        type: array
        items: {type: string}
        uniqueItems: true
        description: The genes to compare with the score. Without this key, the eight most often mutated.
    required: [table]
    title: MutationsConfig
    additionalProperties: false
  OutcomeConfig:
    type: object
    properties:
      time: {type: string, default: time, description: The column of follow-up time.}
      event: {type: string, default: event, description: The column of status at that time.}
      censored_time: {type: string, description: 'The column of last contact, where `time` is filled in only for patients
          with an event.'}
      start: {type: string, description: The column of the date on which follow-up starts. The columns of time are then dates
          too.}
      date_order:
        enum: [dmy, mdy, ymd]
        type: string
        description: The order of day, month and year, where the dates are ambiguous.
      unit:
        enum: [days, weeks, months, years]
        type: string
        description: The unit of time. Required, except with `start`.
      event_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean an event, if they are not 1 or a plain word such as Dead.
      censored_values:
        type: array
        items:
          oneOf:
          - {type: string}
          - {type: number}
        minItems: 1
        description: The codes that mean no event. Given together with event_values.
    title: OutcomeConfig
    description: The columns and coding of a survival outcome.
    additionalProperties: false
  FollowUpConfig:
    type: object
    properties:
      min_months: {type: number, minimum: 0, description: 'Patients with less follow-up do not train, whatever the recipe.
          They are still scored and evaluated. Without this key, the recipe''s `eligibility` step decides.'}
      min_median_months: {type: number, minimum: 0, default: 1, description: 'A shorter median follow-up indicates a wrong
          unit, and is an error.'}
      max_years: {type: number, exclusiveMinimum: 0, default: 50, description: 'Longer follow-up indicates a wrong unit, and
          is an error.'}
      allow_differential_exclusions: {type: boolean, default: false, description: 'Continue although missing follow-up falls
          mostly on censored patients, or mostly on those with an event, which biases survival.'}
    title: FollowUpConfig
    additionalProperties: false
  TherapyConfig:
    type: object
    properties:
      column: {type: string, default: adjuvant, description: 'The column that says, with yes or no, who had adjuvant therapy.'}
      landmark_months: {type: number, minimum: 0, default: 3, description: 'The landmark analysis and the curves start here,
          among patients who reach it. Those who began therapy later count as untreated in them.'}
      start_months: {type: string, description: 'A column with the month of follow-up in which therapy began; by default the
          therapy column''s name plus `_start_months`. Without it, therapy has no hazard ratio.'}
    title: TherapyConfig
    additionalProperties: false
  ResamplingConfig:
    type: object
    properties:
      folds:
        type: integer
        maximum: 100
        minimum: 0
        default: 10
        description: The folds in which the whole recipe is cross-validated; 0 turns this off.
        not: {const: 1}
      permutations: {type: integer, maximum: 1000, minimum: 0, default: 100, description: Genome-wide screens of permuted
          outcomes; 0 turns this off.}
      splits: {type: integer, maximum: 50, minimum: 0, default: 9, description: 'Random splits of all patients in which hits
          are confirmed, beside the real one. It needs a validation cohort; 0 here, or 0 folds, turns this off.'}
      random_signatures: {type: integer, maximum: 1000, minimum: 0, default: 100, description: 'Signatures of as many random
          genes as the model has, as a baseline; 0 turns this off. Expression only.'}
    title: ResamplingConfig
    additionalProperties: false
  QcConfig:
    type: object
    properties:
      exclude: {type: boolean, default: true, description: 'Exclude samples that fail. If false they are reported, but kept.'}
      min_depth: {type: number, minimum: 0, default: 3, description: The minimum mean depth over a sample's covered CpGs.}
      min_coverage: {type: number, maximum: 1, minimum: 0, default: 0.5, description: 'The minimum number of covered CpGs
          or measured genes, as a proportion of the median in the sample''s cohort.'}
      min_conversion: {type: number, maximum: 1, minimum: 0, default: 0.97, description: 'The minimum bisulfite conversion,
          in the unmethylated control or, with none, outside CpGs.'}
      min_control_methylation: {type: number, maximum: 1, minimum: 0, default: 0.9, description: The minimum CpG methylation
          of the methylated control.}
      min_mapping: {type: number, maximum: 1, minimum: 0, default: 0.3, description: The minimum proportion of trimmed reads
          that align.}
      max_duplicates: {type: number, maximum: 1, minimum: 0, default: 0.8, description: The maximum proportion of aligned
          reads that are duplicates.}
      max_undetected: {type: number, maximum: 1, minimum: 0, default: 0.2, description: The maximum proportion of an array's
          probes that may fail detection.}
      unmethylated_control:
        type: array
        items: {type: string}
        uniqueItems: true
        default: [lambda, phage_lambda, NC_001416.1, J02459.1]
        description: Names that the unmethylated spike-in's contig may have.
      methylated_control:
        type: array
        items: {type: string}
        uniqueItems: true
        default: [pUC19, plasmid_puc19c, L09137.2, M77789.2]
        description: Names that the methylated spike-in's contig may have.
    title: QcConfig
    additionalProperties: false
  HorizonsConfig:
    type: object
    properties:
      auc:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        maxItems: 10
        uniqueItems: true
        default: [1, 2, 3]
        description: Years at which AUC, Brier score and calibration are given. The last limits Uno's C and the restricted
          mean survival time.
      survival:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        maxItems: 10
        uniqueItems: true
        default: [1, 3, 5]
        description: Years at which survival rates are given.
      comparison:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        maxItems: 10
        uniqueItems: true
        default: [1, 2, 3, 4, 5, 6, 7, 8]
        description: Years at which the AUCs of scores are compared.
    title: HorizonsConfig
    additionalProperties: false
  ReferencesConfig:
    type: object
    properties:
      genes:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: A GTF, or a table of chrom, start (1-based), end, strand and gene_name. Methylation only.
      tracks:
        type: object
        additionalProperties:
          oneOf:
          - {type: string}
          - {$ref: '#/$defs/ReferenceFile'}
        default: {}
        description: 'BED files by name. With `{path: ..., split: true}` each label is a track. Methylation only.'
      gene_sets:
        type: object
        additionalProperties:
          oneOf:
          - {type: string}
          - {$ref: '#/$defs/ReferenceFile'}
        default: {}
        description: GMT files of gene symbols, by name.
      motifs:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: A release such as JASPAR2024, or a file in JASPAR's format. Methylation only.
      genome:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: The FASTA that is scanned for motifs. Arrays only.
      cell_signature:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: A matrix of CpGs, or of genes, by cell types.
      mcp_counter:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: MCP-counter's markers. Expression only.
      estimate:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: ESTIMATE's two signatures. Expression only.
      estimate_genes:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: The genes that ESTIMATE ranks. Without them it ranks all. Expression only.
      immunophenoscore:
        oneOf:
        - {type: string}
        - {$ref: '#/$defs/ReferenceFile'}
        description: The immunophenoscore's genes and weights. Expression only.
    title: ReferencesConfig
    additionalProperties: false
  DownloadsConfig:
    type: object
    properties:
      cache: {type: string, default: ~/.cache/methprog, description: The directory that `methprog download` writes to.}
      catalogue: {type: string, description: 'A file of further references, in the format of resources/references.yaml.'}
    title: DownloadsConfig
    additionalProperties: false
  PromoterConfig:
    type: object
    properties:
      upstream: {type: integer, maximum: 100000, minimum: 1, default: 2000, description: The bases of a promoter before the
          transcription start site.}
      downstream: {type: integer, maximum: 100000, minimum: 0, default: 500, description: The bases from that site on.}
    title: PromoterConfig
    additionalProperties: false
  GeneSetsConfig:
    type: object
    properties:
      min_genes: {type: integer, minimum: 1, default: 5, description: A set with fewer genes in the data is not tested.}
      max_genes: {type: integer, minimum: 1, default: 500, description: A set with more genes in the data is not tested.}
      permutations: {type: integer, maximum: 100000, minimum: 0, default: 1000, description: Permutations of the risk groups
          in GSEA; 0 turns it off.}
    title: GeneSetsConfig
    additionalProperties: false
  MotifsConfig:
    type: object
    properties:
      site_p: {type: number, maximum: 0.01, minimum: 1.0e-07, default: 0.0001, description: The maximum p-value of a match
          in random sequence.}
      max_regions: {type: integer, minimum: 10, default: 5000, description: Only this many of the strongest regions are scanned.}
    title: MotifsConfig
    additionalProperties: false
  DmrsConfig:
    type: object
    properties:
      permutations: {type: integer, maximum: 1000, minimum: 0, default: 100, description: Genome-wide permutations of the
          risk groups; 0 turns DMRs off.}
      max_q: {type: number, maximum: 1, exclusiveMinimum: 0, default: 0.05, description: The false discovery rate.}
      min_difference: {type: number, maximum: 1, minimum: 0, default: 0.1, description: The minimum difference in level between
          the groups.}
      cpg_p: {type: number, maximum: 0.2, exclusiveMinimum: 0, default: 0.05, description: A CpG can be part of a DMR if its
          own p-value is under this.}
      min_cpgs: {type: integer, minimum: 1, default: 3, description: 'The minimum number of such CpGs. With `features: cpgs`,
          each is tested alone.'}
      max_distance: {type: integer, minimum: 0, default: 500, description: 'The maximum distance between two of them, in bases.'}
    title: DmrsConfig
    additionalProperties: false
  CellsConfig:
    type: object
    properties:
      min_markers: {type: number, maximum: 1, minimum: 0, default: 0.5, description: The proportion of a signature's markers
          that a sample must have.}
      permutations: {type: integer, maximum: 10000, minimum: 20, default: 200, description: The random mixtures behind the
          p-value of CIBERSORT's method.}
    title: CellsConfig
    additionalProperties: false
  BiologyConfig:
    type: object
    properties:
      run: {type: boolean, description: 'Whether the biology sections run. Without this key, they do if any reference is given.'}
      loci: {type: integer, maximum: 60, minimum: 0, default: 15, description: 'How many of the model''s regions get a locus
          plot, from the largest coefficient down.'}
      genes:
        type: array
        items: {type: string}
        uniqueItems: true
        default: [CD274, PDCD1, PDCD1LG2, CTLA4, LAG3, HAVCR2, TIGIT]
        description: Genes whose expression is compared with the score. The default genes are immune checkpoints.
      promoter: {$ref: '#/$defs/PromoterConfig'}
      gene_sets: {$ref: '#/$defs/GeneSetsConfig'}
      motifs: {$ref: '#/$defs/MotifsConfig'}
      dmrs: {$ref: '#/$defs/DmrsConfig'}
      cells: {$ref: '#/$defs/CellsConfig'}
    title: BiologyConfig
    additionalProperties: false
  EnginesConfig:
    type: object
    properties:
      intervals:
        enum: [builtin, pybedtools]
        type: string
        default: builtin
        description: What merges hits into regions. pybedtools needs that extra and bedtools on the PATH.
      lasso:
        enum: [builtin, glmnet]
        type: string
        default: builtin
        description: What solves the LASSO. glmnet needs that extra.
    title: EnginesConfig
    additionalProperties: false
