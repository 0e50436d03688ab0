"""Random schemas and queries, and what plain SQL says that their cofactors are."""
