-- What arrived in the sources between the build of prod and that of the pull request.
INSERT INTO raw.visits SELECT i, 'app' FROM generate_series(2001, 2050) AS i;
