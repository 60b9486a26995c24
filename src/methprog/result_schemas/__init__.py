"""The schema of every result table. A `TableSchema` in one of the listed modules is registered by being there."""

from methprog.result_schemas import biology, clinical, performance, samples, selection
from methprog.result_schemas.base import TableSchema

TABLE_SCHEMAS: dict[str, TableSchema] = {
    schema.name: schema
    for module in (samples, performance, clinical, selection, biology)
    for schema in vars(module).values()
    if isinstance(schema, TableSchema)
}
