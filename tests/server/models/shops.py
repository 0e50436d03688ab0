"""The join of reference.R, and R's answers for it."""

import json
from pathlib import Path
from typing import Any

from server.session import Session

R = json.loads((Path(__file__).parent / "reference.json").read_text())
COLUMNS = {
    "shops": "shop int, size numeric, region text",
    "ads": "shop int, reach float8",
    "visits": "visit int, shop int, a float8, b float8, noise float8, kind text, w float8, "
    "fold int, y float8",
}
FEATURES = "features => '{a,b,noise,kind,size,region,reach}'"
# The options for each of R's fits.
FITS = {
    "plain": "",
    "weighted": ", weights => 'w', interactions => '{a:kind}'",
    "origin": ", intercept => false",
}


def load(db: Session) -> None:
    for table, columns in COLUMNS.items():
        db.run(
            f"CREATE TABLE {table} AS SELECT * FROM json_to_recordset(%s) t({columns})",
            json.dumps(R["tables"][table]),
        )
    db.run("CREATE VIEW sales AS SELECT * FROM visits NATURAL JOIN shops NATURAL JOIN ads; ANALYZE")


def fit(options: str = "", source: str = "'sales'") -> str:
    return f"ufl_qa.fit({source}, 'y', {FEATURES}{options})"


def by_term(db: Session, model: str, column: str = "estimate") -> dict[str, Any]:
    rows = db.run(f"SELECT term, {column} FROM ufl_qa.coefficients({model})")
    return {row[0]: row[1] for row in rows}


def notices(db: Session, statement: str) -> str:
    db.connection.notices.clear()
    db.run(statement)
    return "".join(db.connection.notices)
