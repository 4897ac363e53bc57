shop:
  target: ci
  outputs:
    prod: &server
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: unused
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: analytics
      threads: 1
    ci:
      <<: *server
      schema: ci_pr_1
