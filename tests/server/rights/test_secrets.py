"""When only what a role may not read changes, nothing that it can call answers otherwise."""

from server.rights.calls import CALLS, outcomes

# Nothing is analyzed, because PostgreSQL's own estimates do tell of hidden rows.
SETUP = """
CREATE ROLE stranger LOGIN; CREATE ROLE some_columns LOGIN; CREATE ROLE some_rows LOGIN;
CREATE ROLE viewer LOGIN; CREATE ROLE all_data LOGIN IN ROLE pg_read_all_data;
CREATE ROLE reader LOGIN BYPASSRLS;
CREATE TABLE kinds WITH (autovacuum_enabled = off) AS
  SELECT id, id * id AS z FROM generate_series(0, 9) id;
ALTER TABLE kinds ADD PRIMARY KEY (id);
CREATE TABLE plain (shown bool, x int, y int, secret int) WITH (autovacuum_enabled = off);
CREATE TABLE guarded (LIKE plain) WITH (autovacuum_enabled = off);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON guarded USING (shown);
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM plain WHERE shown;
GRANT SELECT ON kinds TO PUBLIC;
GRANT SELECT (x, y) ON plain TO some_columns;
GRANT SELECT ON guarded TO some_rows;
GRANT SELECT ON barrier TO viewer;
GRANT SELECT ON plain, guarded TO reader"""
# The secrets of the hidden rows are all that the parameter changes.
FILL = """
TRUNCATE plain, guarded;
INSERT INTO plain
SELECT i %% 2 = 0, i %% 7, i %% 11 + i %% 7, i / 2 %% CASE i %% 2 WHEN 0 THEN 10 ELSE %s END
FROM generate_series(1, 2000) i;
INSERT INTO guarded TABLE plain"""
LEARN = """
SELECT ufl_qa.learn_joins('{SELECT FROM plain JOIN kinds ON secret = id,
                            SELECT FROM guarded JOIN kinds ON secret = id}');
SELECT ufl_qa.learn('plain'), ufl_qa.learn('guarded')"""
TRIALS = [
    ("stranger", "plain", "secret"),
    ("some_columns", "plain", "secret"),
    ("some_columns", "plain", "y"),
    ("some_rows", "guarded", "secret"),
    ("viewer", "barrier", "secret"),
    ("all_data", "guarded", "secret"),
    ("reader", "plain", "secret"),
]


def test_every_function_and_view_has_its_calls(db):
    members = db.run(
        """SELECT coalesce(proname, relname)::text, count(*) FROM pg_depend
           LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
           LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid
             AND relkind <> 'c'
           WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ufl_qa')
             AND deptype = 'e' AND coalesce(proname, relname) IS NOT NULL GROUP BY 1"""
    )
    assert sorted(CALLS) == sorted(name for name, _ in members)
    assert [name for name, overloads in members if len(CALLS[name]) < overloads] == []


def test_no_call_tells_what_select_would_not(db, connect):
    db.run(SETUP)
    sessions = {role: connect(user=role) for role, _, _ in TRIALS}
    for session in sessions.values():
        # Or approx_count would find these tables too small to ask a model.
        session.run("SET cpu_tuple_cost = 1; SET jit = off")
    worlds = []
    for kinds in (10, 14):
        db.run(FILL, kinds)
        db.run("VACUUM plain, guarded, kinds")
        db.run(LEARN)
        worlds.append({trial: outcomes(sessions[trial[0]], *trial[1:]) for trial in TRIALS})

    before, after = worlds
    *barred, reader = TRIALS
    for trial in barred:
        changed = {name for (name, _), _ in before[trial].items() ^ after[trial].items()}
        # A model's error on open columns depends on all that it has learned.
        assert changed <= ({"estimates", "estimate_detail"} if "y" in trial else set()), trial
    # The trial can fail: one who may read the secrets sees them change, by way of the models too.
    told = {name for (name, _), _ in before[reader].items() ^ after[reader].items()}
    assert told >= {"approx_count", "estimates", "explain", "itemsets", "fit", "explain_join"}
    assert "'model'" in after[reader]["count_detail", 0]
    assert "'synopsis'" in after[reader]["count_detail", 1]
    assert after["all_data", "guarded", "secret"]["store", 0][0] == "55000"
    errors = {
        call: got for trial in TRIALS for call, got in after[trial].items() if got[0] == "XX000"
    }
    assert errors == {}
