packages:
  - local: vendor/utils
