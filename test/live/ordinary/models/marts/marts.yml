models:
  - name: orders
    description: The orders.
    columns:
      - name: id
        data_tests: [unique, not_null]
  - name: customers
    latest_version: 2
    config:
      contract: {enforced: true}
    columns:
      - {name: id, data_type: integer}
    versions:
      - v: 1
        config: {alias: old_customers, materialized: view}
      - v: 2
