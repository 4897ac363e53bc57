{{ config(materialized='incremental', incremental_strategy='tidy', pre_hook='select 1', post_hook='{{ expire() }}') }}
select id, day from {{ ref('stg_visits') }}
{{ only_new('id') }}
