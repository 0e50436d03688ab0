"""The workbench: a local web page over the SQL functions of ufl_qa."""
