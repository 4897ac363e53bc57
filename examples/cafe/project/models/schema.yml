sources:
  - name: till
    schema: raw
    tables:
      - name: customers
        columns:
          - name: email
            config:
              tags: [pii]
      - name: items
      - name: orders
      - name: visits

models:
  - name: customer_value
    columns:
      - name: customer_id
        data_tests: [unique]
  - name: menu
    columns:
      - name: item_id
        data_tests: [unique]
  - name: orders
    columns:
      - name: order_id
        data_tests: [unique, not_null]
  - name: visits
    columns:
      - name: visit_id
        data_tests: [unique]

exposures:
  - name: finance_dashboard
    type: dashboard
    owner: {name: Finance}
    depends_on:
      - ref('daily_revenue')
