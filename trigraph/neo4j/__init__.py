"""A rebuildable copy of the tri-graph in Neo4j, when `PRISM_NEO4J_URL` is set.

`outbox`, `walks` and `operations` are always loaded. They import the other modules, and with them
neomodel and the driver, only when Neo4j is used.
"""
