sources:
  - name: raw
    schema: raw
    description: What the shop's application writes.
    tables:
      - name: customers
      - name: orders
        identifier: orders
      - name: payments
      - name: visits
        config:
          event_time: visited_at
