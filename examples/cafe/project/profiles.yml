cafe:
  target: ci
  outputs:
    prod: &server
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'cafe') }}"
      schema: analytics
      threads: 1
    ci:
      <<: *server
      schema: ci_pr_1
