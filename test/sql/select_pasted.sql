-- A selector as it is pasted from a CI file or a web page selects what the clean one does.
SELECT pasted, names(selector) = names('returns stg_orders tag:schedule/hourly') AS same
FROM (VALUES ('lines', E'returns\nstg_orders\ntag:schedule/hourly\n'),
             ('Windows lines', E'returns\r\nstg_orders\r\ntag:schedule/hourly\r\n'),
             ('tabs and spaces', E'  returns\t\tstg_orders   tag:schedule/hourly '),
             ('continued lines', E'returns \\\n  stg_orders\\\r\n  tag:schedule/hourly'),
             ('wide spaces', U&'\FEFFreturns\00A0stg_orders\3000tag:schedule/hourly')) AS cases (pasted, selector);

-- An exclude from a variable that is not set, and words in any case.
SELECT name FROM dbt_state_select(NULL, doc('pr'), 'returns', E' \n', '{" Model"}', E'Cautious\n');

-- The longest selector.
SELECT names(rpad('returns', 131072));
