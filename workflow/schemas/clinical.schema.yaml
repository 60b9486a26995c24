$schema: https://json-schema.org/draft/2020-12/schema
title: A row of the clinical table
description: Column names are those after mapping. Any other column can serve as a covariate.
type: object
required: [sample, time, event]
properties:
  sample:
    description: The sample's id, as in the sample sheet or a matrix's header.
    type: string
    minLength: 1
  time:
    description: Follow-up, in the unit that the config states. Missing excludes the sample.
    type: string
  event:
    description: Status at that time. Missing excludes the sample.
    type: string
  cohort:
    description: Without this column, every sample is in discovery.
    type: string
    minLength: 1
  patient:
    description: Samples of one patient stay in one fold, and count once in validation.
    type: string
    minLength: 1
  centre:
    description: Outcomes are permuted, and pairs compared, within centres.
    type: string
    minLength: 1
