# Written by scripts/config_reference.py from the classes in methprog.config.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  source: {type: string, default: '', description: The publication that the recipe follows.}
  steps:
    type: array
    items:
      type: object
      additionalProperties: {type: object, additionalProperties: true}
      minProperties: 1
      maxProperties: 1
    minItems: 1
    description: Steps in the order in which they run. Their settings are in steps.schema.yaml.
required: [steps]
title: RecipeFile
description: A recipe as it is written in YAML.
additionalProperties: false
