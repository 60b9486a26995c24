"""The unchanged score against outcomes that it was not trained on."""

from collections.abc import Iterator

from methprog.results import Row
from methprog.validate import groups
from methprog.validate.discrimination import assess_metric, list_ranking_metrics
from methprog.validate.estimates import try_estimate
from methprog.validate.population import Population
from methprog.validate.study import Study


def iter_endpoint_populations(study: Study) -> Iterator[tuple[str, Population]]:
    """Yield each further endpoint's name with each population that has it, with that endpoint as the outcome."""
    for name, outcome_table in study.endpoints.items():
        for population in (*study.external, *(study.cross_validated or study.apparent)):
            endpoint_population = population.replace_outcome(outcome_table)
            if len(endpoint_population.patients):
                yield name, endpoint_population


def iter_endpoint_rows(endpoint: str, population: Population, horizons: list[float]) -> Iterator[Row]:
    """Yield the C-index, the AUC at each of `horizons` (years), and the comparison of the risk groups."""
    labels = {"endpoint": endpoint} | population.labels
    for name, years, metric in list_ranking_metrics(horizons):
        cells = try_estimate(assess_metric, metric, population)
        yield labels | population.sample_size | {"metric": name, "horizon_years": years} | cells
    grouped = population.drop_ungrouped()
    for name, compare_groups in (("hazard_ratio", groups.estimate_hazard_ratio), ("log_rank", groups.compare_survival)):
        cells = try_estimate(compare_groups, grouped, grouped.patients["high"])
        yield labels | grouped.sample_size | {"metric": name, "horizon_years": None} | cells
