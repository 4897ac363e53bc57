sources:
  - name: app
    schema: "{{ 'raw' if target.name == 'prod' else 'raw_sample' }}"
    tables:
      - name: orders
  - name: web
    schema: "{{ var('landing', 'raw') }}"
    tables:
      - name: visits
        description: One row for each visit.
