\echo Use "CREATE EXTENSION ufl_qa" to load this file. \quit

CREATE SCHEMA ufl_qa;
COMMENT ON SCHEMA ufl_qa IS 'Regression over joins, learned planner estimates and approximate counts';
GRANT USAGE ON SCHEMA ufl_qa TO PUBLIC;

