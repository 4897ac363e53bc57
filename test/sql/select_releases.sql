-- Manifests from different releases of dbt.
\pset format unaligned
\pset fieldsep '  '

-- A new way of storing configs selects nothing by itself, and hides no edit.  As in dbt, a pull request
-- from 1.11 sees what depends on the target, and 1.12 on both sides misses three of the edits.
SELECT prod, pr, names('state:modified', doc(pr || ' same'), doc(prod || ' prod')) AS unchanged,
       names('state:modified.configs state:modified.relation', doc(pr || ' edited'), doc(prod || ' prod')) AS edited
FROM unnest('{1.11.15,1.12.3,1.12.8}'::text[]) AS prod, unnest('{1.11.15,1.12.3,1.12.8}'::text[]) AS pr
ORDER BY 1, 2;

-- Across releases, a call that is only spelled differently sets the same configs.
SELECT code, names('state:modified.configs',
                   edited(doc('1.12.3 same'), 'model.releases.literals', '{raw_code}', to_jsonb(code)), doc('1.11.15 prod'))
FROM unnest(ARRAY[
    $${{config(meta={"tier":1,"pii":True,},full_refresh=False,unique_key=["id",],)}}$$,
    $${% raw %}{{ config(meta=1) }}{% endraw %}{{ config(meta={'tier': 1, 'pii': true}, full_refresh=false, unique_key=['id']) }}$$,
    $${{ config(meta={'tier': '1', 'pii': true}, full_refresh=false, unique_key=['id']) }}$$,
    $${{ config(meta={'tier': 1, 'pii$$
]) AS code;

-- A project that turns the flag off in 1.12 still stores values, and a changed value shows.
SELECT names('state:modified.configs',
             edited(edited(doc('1.12.3 same'), 'model.releases.expressions', '{unrendered_config,materialized}', '"view"'),
                    'model.releases.expressions', '{config,materialized}', '"view"'), doc('1.11.15 prod'));

-- What a release leaves out equals its default.
SELECT names('state:modified', jsonb_strip_nulls(doc('no_change'))) AS without_nulls,
       names('state:modified', edited(edited(doc('no_change'), 'model.shop.stg_orders', '{access}', NULL),
                                      'source.shop.app.orders', '{quoting}', NULL)) AS without_fields,
       names('stg_orders,config.on_schema_change:ignore,access:protected',
             edited(edited(doc('pr'), 'model.shop.stg_orders', '{config}', NULL), 'model.shop.stg_orders', '{access}', NULL)) AS selected;

-- dbt reads no metrics from before schema v10.
SELECT names('state:new', doc('no_change'),
             jsonb_set(doc('prod'), '{metadata,dbt_schema_version}', '"https://schemas.getdbt.com/dbt/manifest/v9.json"'));
