CREATE TYPE ufl_qa.model;

CREATE FUNCTION ufl_qa.model_in(cstring) RETURNS ufl_qa.model
  AS 'MODULE_PATHNAME', 'ufl_qa_model_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.model_out(ufl_qa.model) RETURNS cstring
  AS 'MODULE_PATHNAME', 'ufl_qa_model_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.model_recv(internal) RETURNS ufl_qa.model
  AS 'MODULE_PATHNAME', 'ufl_qa_model_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.model_send(ufl_qa.model) RETURNS bytea
  AS 'MODULE_PATHNAME', 'ufl_qa_model_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ufl_qa.model (
  INPUT = ufl_qa.model_in, OUTPUT = ufl_qa.model_out,
  RECEIVE = ufl_qa.model_recv, SEND = ufl_qa.model_send,
  INTERNALLENGTH = VARIABLE, STORAGE = extended
);
COMMENT ON TYPE ufl_qa.model IS 'A fitted linear model';

CREATE TYPE ufl_qa.cofactor_matrix;

CREATE FUNCTION ufl_qa.cofactor_matrix_in(cstring) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_matrix_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_matrix_out(ufl_qa.cofactor_matrix) RETURNS cstring
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_matrix_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_matrix_recv(internal) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_matrix_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_matrix_send(ufl_qa.cofactor_matrix) RETURNS bytea
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_matrix_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ufl_qa.cofactor_matrix (
  INPUT = ufl_qa.cofactor_matrix_in, OUTPUT = ufl_qa.cofactor_matrix_out,
  RECEIVE = ufl_qa.cofactor_matrix_recv, SEND = ufl_qa.cofactor_matrix_send,
  INTERNALLENGTH = VARIABLE, STORAGE = extended
);
COMMENT ON TYPE ufl_qa.cofactor_matrix IS 'The sums that every linear model over some columns needs of the rows';

COMMENT ON FUNCTION ufl_qa.model_in IS 'Internal: input of ufl_qa.model';
COMMENT ON FUNCTION ufl_qa.model_out IS 'Internal: output of ufl_qa.model';
COMMENT ON FUNCTION ufl_qa.model_recv IS 'Internal: binary input of ufl_qa.model';
COMMENT ON FUNCTION ufl_qa.model_send IS 'Internal: binary output of ufl_qa.model';
COMMENT ON FUNCTION ufl_qa.cofactor_matrix_in IS 'Internal: input of ufl_qa.cofactor_matrix';
COMMENT ON FUNCTION ufl_qa.cofactor_matrix_out IS 'Internal: output of ufl_qa.cofactor_matrix';
COMMENT ON FUNCTION ufl_qa.cofactor_matrix_recv IS 'Internal: binary input of ufl_qa.cofactor_matrix';
COMMENT ON FUNCTION ufl_qa.cofactor_matrix_send IS 'Internal: binary output of ufl_qa.cofactor_matrix';

