models:
  - name: orders
    description: One row for each order.
    config:
      event_time: ordered_on
      contract: {enforced: true}
    columns:
      - name: order_id
        data_type: integer
        constraints: [{type: not_null}]
        data_tests: [unique]
      - {name: customer_id, data_type: integer}
      - {name: ordered_on, data_type: date}
      - name: amount
        data_type: numeric(10,2)
        data_tests:
          - at_least: {arguments: {bound: 0}}
      - {name: paid, data_type: "numeric(12,2)"}
      - {name: is_large, data_type: boolean}

  - name: revenue_daily
    config:
      event_time: ordered_on

  - name: customer_value
    config:
      meta: $customer_meta
