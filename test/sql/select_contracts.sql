-- Breaking changes to contracts: a warning, or an error for a versioned model.
\pset tuples_only
\pset format unaligned

SELECT scenario, names('state:modified.contract', doc(scenario)) FROM unnest(ARRAY[
    'contract_column_removed', 'contract_type_changed', 'contract_constraint_removed', 'contract_column_constraint_removed',
    'contract_dropped', 'contract_became_view']) AS scenario;

-- These change a contract without breaking it.
SELECT scenario, names('state:modified.contract', doc(scenario)) FROM unnest(ARRAY[
    'contract_added', 'contract_column_added', 'contract_size_changed', 'versioned_column_added',
    'versioned_size_changed', 'versioned_deleted_after_deprecation']) AS scenario;

SELECT failure(format('SELECT names(%L, doc(%L))', 'state:modified', scenario))
FROM unnest('{versioned_column_removed, versioned_deleted, versioned_disabled}'::text[]) AS scenario;

-- Only the selectors that look at contracts raise, in exclude too.
SELECT selector, left(failure(format('SELECT names(%L, doc(%L))', selector, 'versioned_deleted')), 8)
FROM unnest('{state:unmodified, state:modified.contract, state:modified.body, state:new, dim_customers}'::text[]) AS selector;
SELECT left(failure($$SELECT dbt_state_select(doc('prod'), doc('versioned_deleted'), 'stg_orders', 'state:modified')$$), 5);

-- However many terms ask, there is one warning for each model.
SELECT count(*) FROM dbt_state_select(doc('prod'), doc('versioned_deleted'), 'state:modified state:modified.contract',
                                      on_breaking_change => 'warn');

-- An unversioned model that is deleted.
SELECT names('state:modified', doc('no_change') #- '{nodes,model.shop.fct_orders}');

-- Snowflake does not enforce the unique constraint that this removes.
SELECT names('state:modified', jsonb_set(doc('contract_constraint_removed'), '{metadata,adapter_type}', '"snowflake"'));
