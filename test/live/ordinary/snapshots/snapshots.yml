snapshots:
  - name: history
    relation: ref('stg_orders')
    config: {strategy: check, check_cols: [amount], unique_key: id}
