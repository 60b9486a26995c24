import subprocess
import sys
from typing import get_args

import pytest

from methprog.assays import ASSAY_NAMES, get_assay
from methprog.config.steps import STEP_TYPES
from methprog.config.types import AssayName, ProjectConfig
from methprog.signature.training import STEP_FUNCTIONS


def test_registry_matches_config():
    assert get_args(AssayName) == ASSAY_NAMES


@pytest.mark.parametrize("name", ASSAY_NAMES)
def test_capabilities_name_existing_steps_and_keys(name):
    assay = get_assay(name)
    assert assay.name == name
    assert assay.capabilities.supported_steps <= STEP_TYPES.keys()
    assert {*assay.capabilities.required_keys, *assay.capabilities.optional_keys} <= ProjectConfig.model_fields.keys()


def test_every_step_has_implementation_and_assay():
    separate_steps = {"eligibility", "merge", "split", "subtypes", "cutoff"}
    assert {step_type.name for step_type in STEP_FUNCTIONS} == STEP_TYPES.keys() - separate_steps
    assert {step for name in ASSAY_NAMES for step in get_assay(name).capabilities.supported_steps} == STEP_TYPES.keys()


def test_methylation_assays_load_without_pandas():
    code = "import sys; from methprog.jobs.imports import get_assay as get; get('bisulfite'); get('array'); "
    subprocess.run([sys.executable, "-c", code + "assert 'pandas' not in sys.modules"], check=True)
