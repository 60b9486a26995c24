"""The calls in the rule files match the registered jobs."""

import inspect
import re

import pytest
from support import REPOSITORY

from methprog.cli.job import CONFIG_PARAMETER, build_job_parser
from methprog.jobs.registry import JOBS, load_job

JOB_COMMAND = "{params.job:q} "
VARIANT_SUFFIXES = ("", "_tiles", "_expression")


def list_job_calls():
    """Return (rule name, job name, rule text, shell command) for each job that a rule can call."""
    calls = []
    for path in sorted(REPOSITORY.glob("workflow/rules/*.smk")):
        _, *parts = re.split(r"(?m)^\s*(?:rule|checkpoint) (\w+):", path.read_text())
        for rule_name, rule_text in zip(parts[::2], parts[1::2], strict=True):
            if not (command := rule_text.partition(JOB_COMMAND)[2]):
                continue
            job_names = [command.split()[0]]
            if job_names == ["{params.name}"]:
                job_names = [rule_name + suffix for suffix in VARIANT_SUFFIXES if rule_name + suffix in JOBS]
            calls += [pytest.param(rule_name, name, rule_text, command, id=name) for name in job_names]
    return calls


JOB_CALLS = list_job_calls()


def test_registered_jobs_are_exactly_those_that_rules_call():
    assert sorted(call.id for call in JOB_CALLS) == sorted(JOBS)


@pytest.mark.parametrize(("rule_name", "job_name", "rule_text", "command"), JOB_CALLS)
def test_rule_options_match_job_parameters(rule_name, job_name, rule_text, command):
    assert job_name in {rule_name + suffix for suffix in VARIANT_SUFFIXES}
    job = load_job(job_name)
    parameters = set(inspect.signature(job).parameters)
    option_names = re.findall(r"--(\w+) \{", command)
    assert sorted(option_names) == sorted(parameters - {CONFIG_PARAMETER} | {"log"})
    assert ("<<< {params.settings:q}" in command) == (CONFIG_PARAMETER in parameters)
    build_job_parser(job_name, job).parse_args([f"--{name}=1" for name in option_names])
    for field_name in re.findall(r"\{(?:input|output|params)\.(\w+)", command):
        assert f" {field_name}=" in rule_text
