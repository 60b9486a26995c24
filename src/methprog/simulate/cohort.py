"""Simulated patients with known risk, and their counts. Samples are drawn one at a time to bound memory."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from methprog.methylation.levels import expand_spans
from methprog.methylation.regions import locate_spans
from methprog.seeding import create_rng
from methprog.simulate.design import Design
from methprog.simulate.genome import Genome, draw_autocorrelated_noise, draw_genome

REGION_CPGS = 14
REGION_SD = 1.6  # of a true region's logit level, between tumours
REGION_LOADING = 0.85  # its correlation with the latent factor
LOCAL_PERSISTENCE = 0.85
LOCAL_SD = 0.7  # of tumour-specific variation, which neighbouring CpGs share
GLOBAL_SD = 0.25  # each tumour's genome-wide gain or loss
LOST_INTERVAL_CPGS = 50
MEDIAN_MONTHS = 28


class Cohort:
    """The patients, genome and counts that `design` and its seed determine."""

    def __init__(self, design: Design) -> None:
        self.design = design
        rng = create_rng(design.seed, "patients")
        self.factors = rng.standard_normal((design.discovery + design.validation, design.factors))
        self.clinical = _draw_clinical(design, self.factors, rng)
        self._cached_centre = ""
        self._centre_logits = np.empty(0)  # the mean logit levels of the cached centre

    @cached_property
    def genome(self) -> Genome:
        return draw_genome(self.design.cpgs, self.design.chromosomes, create_rng(self.design.seed, "genome"))

    @cached_property
    def true_regions(self) -> pd.DataFrame:
        """The regions with a true effect: chrom, start, end, site, factor and direction."""
        index = self.genome.index
        rng = create_rng(self.design.seed, "regions")
        candidate_sites = np.arange(0, index.between("chrX").start - REGION_CPGS, 2 * REGION_CPGS)
        candidate_sites = candidate_sites[
            index.get_contig_indices(candidate_sites) == index.get_contig_indices(candidate_sites + REGION_CPGS)
        ]
        sites = np.sort(rng.choice(candidate_sites, self.design.regions, replace=False))
        factor = np.arange(len(sites)) % self.design.factors
        direction = rng.choice([-1, 1], len(sites))
        return locate_spans(index, sites, REGION_CPGS).assign(site=sites, factor=factor, direction=direction)

    def draw_counts(self, row: int) -> np.ndarray:
        """Return (methylated, unmethylated) by sites, for the patient in `row` of the clinical table."""
        rng = create_rng(self.design.seed, "counts", str(row))
        site_count = self.design.cpgs
        depth = rng.poisson(
            self.design.depth * rng.lognormal(-0.02, 0.2) * self.genome.relative_depth * self.get_copy_ratios(row)
        )
        is_lost = rng.random(-(-site_count // LOST_INTERVAL_CPGS)) < self.design.missing
        depth[np.repeat(is_lost, LOST_INTERVAL_CPGS)[:site_count]] = 0
        methylated = rng.binomial(depth, self.draw_levels(row, rng))
        return np.array([methylated, depth - methylated], np.uint32)

    def get_copy_ratios(self, row: int) -> np.ndarray:
        """Return each site's copy number relative to the autosomes, for the patient in `row`."""
        copies = np.ones(self.design.cpgs, np.float32)
        copies[self.genome.index.between("chrX").start :] = 0.5 if self.clinical["sex"][row] == "male" else 1
        return copies

    def draw_levels(self, row: int, rng: np.random.Generator) -> np.ndarray:
        """Return each site's methylation level, from 0 to 1, for the patient in `row`."""
        design = self.design
        true_regions = self.true_regions
        patient = self.clinical.iloc[row]
        normal_levels = np.clip(self.genome.level, 0.02, 0.98)
        if self._cached_centre != patient["centre"]:
            effect = draw_autocorrelated_noise(design.cpgs, 0.95, create_rng(design.seed, patient["centre"]))
            self._cached_centre = patient["centre"]
            self._centre_logits = logit(normal_levels) + design.centre_effect * effect
        tumour_logits = self._centre_logits + GLOBAL_SD * rng.standard_normal()
        tumour_logits += LOCAL_SD * draw_autocorrelated_noise(design.cpgs, LOCAL_PERSISTENCE, rng)
        residuals = np.sqrt(1 - REGION_LOADING**2) * rng.standard_normal(len(true_regions))
        shift = (
            REGION_SD
            * true_regions["direction"]
            * (REGION_LOADING * self.factors[row, true_regions["factor"]] + residuals)
        )
        sites = expand_spans(true_regions["site"].to_numpy(), np.full(len(true_regions), REGION_CPGS))
        tumour_logits[sites] += np.repeat(shift.to_numpy(), REGION_CPGS) - logit(normal_levels[sites])
        purity = np.float32(patient["purity"])
        return np.minimum(purity * expit(tumour_logits) + (1 - purity) * normal_levels, 1)


def _draw_clinical(design: Design, factors: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    patient_count = len(factors)
    first_validation_size = round(0.65 * design.validation)
    sizes = [design.discovery, first_validation_size, design.validation - first_validation_size]
    cohort = np.repeat(["discovery", "validation_a", "validation_b"], sizes)
    centre = np.where(
        cohort == "discovery", np.arange(patient_count) % design.centres, design.centres + (cohort == "validation_b")
    )
    latent_risk = design.signal * factors.sum(axis=1) / np.sqrt(design.factors)
    age = np.rint(rng.normal(60, 10, patient_count)).astype(int)
    stage = np.digitize(0.3 * latent_risk + rng.standard_normal(patient_count), [-0.7, 0.1, 1.1])
    risk = latent_risk + 0.015 * (age - 60) + 0.25 * (stage - 1.5)
    risk += design.centre_hazard * rng.standard_normal(design.centres + 2)[centre]
    event_time = MEDIAN_MONTHS * (rng.exponential(size=patient_count) / np.log(2) / np.exp(risk)) ** (1 / 1.3)
    censoring_time = rng.uniform(12, 100, patient_count)
    months = np.minimum(event_time, censoring_time).round(1)
    therapy_start = rng.uniform(1, 3, patient_count)
    sex = rng.choice(["female", "male"], patient_count)
    # Therapy has no effect, but only patients who survive until its start can receive it.
    is_treated = (rng.random(patient_count) < 0.3) & (therapy_start < months)
    return pd.DataFrame(
        {
            "sample": [f"S{index + 1:04}" for index in range(patient_count)],
            "cohort": cohort,
            "centre": [f"centre_{index + 1}" for index in centre],
            "time": months,
            "event": (event_time <= censoring_time).astype(int),
            "age": age,
            "sex": sex,
            "stage": np.array(["I", "II", "III", "IV"])[stage],
            "adjuvant": np.where(is_treated, "yes", "no"),
            "adjuvant_start_months": np.where(is_treated, np.floor(therapy_start * 100) / 100, np.nan),
            "purity": rng.beta(8, 3, patient_count).round(2),
            "true_risk": risk.round(3),
        }
    )
