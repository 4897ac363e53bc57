-- What the chains read.  NULLs, repeats and unmatched keys make most edits show in the rows.
SET client_min_messages = error;
DROP SCHEMA IF EXISTS raw, prod, ci CASCADE;
CREATE SCHEMA raw;
CREATE TABLE raw.t (id int, gone int, g text, a int, b int, n numeric);
ALTER TABLE raw.t DROP gone;
INSERT INTO raw.t VALUES
    (1, 'x', 1, 4, 1.50), (2, 'x', 1, 2, 2.25), (3, 'Y', 2, 5, 3.00), (4, 'y', 3, NULL, 4.75),
    (5, 'z', NULL, 1, NULL), (6, NULL, 4, 3, 0.50), (6, NULL, 4, 3, 0.50), (7, 'Z', 0, 0, 2.25);
CREATE TABLE raw.u (id int, g text, a int, b int, n numeric);
INSERT INTO raw.u VALUES
    (1, 'x', 1, 4, 1.50), (2, 'y', 5, 1, 9.00), (2, 'x', 1, NULL, 2.25), (9, 'w', 3, 2, NULL), (NULL, 'z', 2, 2, 1.00);
ANALYZE raw.t, raw.u;
