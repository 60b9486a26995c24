"""Validation of the rows of a sample sheet or clinical table against its schema."""

from methprog.errors import InputError, raise_problems
from methprog.io.json_schema import iter_schema_problems, load_schema
from methprog.io.sheets import Sheet

MAX_SAMPLE_ROWS = 1_000_000


def check_rows(sheet: Sheet, schema_name: str) -> None:
    """Raise InputError for each row of `sheet` that violates the bundled schema `schema_name`."""
    if len(sheet.cells) > MAX_SAMPLE_ROWS:
        raise InputError(f"{sheet.path}: it has more rows than the limit of {MAX_SAMPLE_ROWS:,}. Check the path.")
    properties = load_schema(schema_name)["properties"]
    # Every cell is text, so only minLength can fail. A valid sheet therefore never imports the validator.
    non_empty_columns = [name for name, schema in properties.items() if "minLength" in schema]
    has_empty_cell = (sheet.cells.filter(non_empty_columns) == "").any(axis=1)
    raise_problems(
        problem
        for line_number, row in sheet.cells.filter(properties)[has_empty_cell].to_dict("index").items()
        for problem in iter_schema_problems(row, schema_name, sheet.format_location(line_number))
    )
