$schema: https://json-schema.org/draft/2020-12/schema
title: model.json
description: Coordinates are 0-based and half-open. A CpG's position is that of its C.
type: object
additionalProperties: false
required:
  [format_version, assay, genome, levels, features, scaling, cutoff, max_missing_weight, training_score,
   baseline_survival, provenance]
properties:
  format_version:
    description: Version 2 adds genes, pairs and scaling. Version 3 adds qc, training_hashes and expression.unit.
    enum: [1, 2, 3]
  assay: {enum: [bisulfite, array, expression]}
  genome:
    type: object
    required: [build, windows]
    properties:
      build: {type: string}
      windows:
        description: Every reference CpG around the features, to check a file's positions with no reference.
        type: array
        items:
          type: object
          required: [chrom, start, end, cpgs]
          properties:
            chrom: {type: string}
            start: {$ref: "#/$defs/position"}
            end: {$ref: "#/$defs/position"}
            cpgs: {$ref: "#/$defs/positions"}
  levels:
    description: How a feature's level follows from its counts. Empty for expression.
    type: object
    additionalProperties: false
    properties:
      min_depth: {type: integer, minimum: 1}
      level: {enum: [pooled, mean]}
  reads:
    description: The config's `reads`, if training had FASTQ or BAM. A BAM is scored with the same filters.
    type: [object, "null"]
  features:
    type: array
    minItems: 1
    items:
      $ref: "#/$defs/feature"
      required: [weight, fill]
  scaling:
    description: What is done to levels before they are weighted. `cohort` is each gene's z-score in the new cohort.
    enum: [{method: none}, {method: cohort}]
  expression:
    type: object
    additionalProperties: false
    required: [counts, genes]
    properties:
      counts:
        description: If training had counts. A new sample's median ratio to `reference`, in CPM, is its library size.
        type: [object, "null"]
        required: [reference, lengths]
        additionalProperties: {type: object, additionalProperties: {type: number, exclusiveMinimum: 0}}
      unit:
        description: "`tpm` if every training sample added up to a million, and otherwise empty."
        enum: [tpm, ""]
      genes:
        description: The mean and SD in training, in log2, of the model's genes and of a QC panel of others.
        type: object
        minProperties: 1
        additionalProperties:
          type: object
          required: [mean, sd]
          additionalProperties: {type: number}
  qc:
    type: object
    additionalProperties: false
    properties:
      thresholds:
        description: The config's `qc` in training, which `predict` applies too.
        type: object
      training_coverage:
        description: The median coverage of the training samples. A sample needs 1 - max_missing_weight times this.
        type: number
        minimum: 0
        maximum: 1
      panel:
        description: CpGs chosen with no regard to outcome, with the mean and SD of their levels in training.
        type: [object, "null"]
        additionalProperties: false
        required: [sites, pair_count]
        properties:
          sites:
            type: array
            minItems: 1
            items:
              type: object
              required: [chrom, start, mean, sd]
              properties:
                chrom: {type: string, minLength: 1}
                start: {$ref: "#/$defs/position"}
                mean: {type: number, minimum: 0, maximum: 1}
                sd: {type: number, minimum: 0}
          pair_count:
            description: The number of pairs of correlated CpGs that end `sites`. The others are the least variable.
            type: integer
            minimum: 0
  training_hashes:
    description: Salted SHA-256 hashes, cut to 64 bits and sorted, of each training sample's values in each block.
    type: object
    additionalProperties: false
    required: [salt, blocks, hashes]
    properties:
      salt: {type: string}
      blocks:
        description: Genes, or CpGs as `chrom:start`.
        type: array
        items: {type: array, minItems: 1, items: {type: string}}
      hashes: {type: array, items: {type: string}}
  cutoff:
    description: A score above this is high.
    type: number
  max_missing_weight: {type: number, minimum: 0, exclusiveMaximum: 1}
  training_score:
    type: object
    required: [mean, sd, quartiles]
    properties:
      mean: {type: number}
      sd: {type: number, exclusiveMinimum: 0}
      quartiles: {type: array, minItems: 3, maxItems: 3, items: {type: number}}
  baseline_survival:
    description: Survival at the mean training score, at 0, 1, 2... months, as far as training follow-up went.
    type: array
    minItems: 1
    items: {type: number, minimum: 0, maximum: 1}
  provenance: {type: object}
if: {properties: {assay: {enum: [bisulfite, array]}}}
then:
  properties:
    levels: {required: [min_depth, level]}
    scaling: {const: {method: none}}
    training_hashes: {properties: {blocks: {items: {items: {pattern: "^.+:[0-9]{1,9}$|^.+:[1-3][0-9]{9}$"}}}}}
$defs:
  feature:
    type: object
    additionalProperties: false
    required: [type, name]
    properties:
      type: {enum: [region, cpg, gene, pair]}
      name: {type: string}
      chrom: {type: string, minLength: 1}
      start: {$ref: "#/$defs/position"}
      end: {$ref: "#/$defs/position"}
      cpgs: {$ref: "#/$defs/positions"}
      of:
        description: A pair is 1 where the first of these exceeds the second, and else 0.
        type: array
        minItems: 2
        maxItems: 2
        items: {$ref: "#/$defs/feature", not: {required: [of]}}
      weight: {type: number}
      fill:
        description: The training mean, which stands in for a missing value.
        type: number
    if: {properties: {type: {enum: [region, cpg]}}}
    then: {required: [chrom, start, end, cpgs], not: {required: [of]}}
    else: {if: {properties: {type: {const: pair}}}, then: {required: [of]}, else: {not: {required: [of]}}}
  position: {type: integer, minimum: 0, maximum: 4294967295}
  positions: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/position"}}
