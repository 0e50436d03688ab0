"""A source, with its columns as a fit takes them."""

from dataclasses import dataclass

from workbench.job import Job, Row
from workbench.sql import Code

COLUMNS = """
    SELECT c.name, t.typname AS type, t.oid AS type_id, c.counts_as, c.relation::text
    FROM ufl_qa.source_columns({source}) WITH ORDINALITY c JOIN pg_type t ON t.oid = c.type
    ORDER BY c.ordinality"""


@dataclass(frozen=True)
class Source:
    text: str  # As the user wrote it.
    query: Code  # One read-only SELECT, by the server's word.
    columns: list[Row]

    @classmethod
    def read(cls, job: Job, text: str) -> "Source":
        (whole,) = job.look_up("SELECT ufl_qa.source_query({source}) AS query", source=text)
        return cls(text, Code(whole["query"]), job.look_up(COLUMNS, source=text))

    def column(self, name: str) -> Row:
        return next(column for column in self.columns if column["name"] == name)
