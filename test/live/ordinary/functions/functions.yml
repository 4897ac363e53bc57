functions:
  - name: with_tax
    arguments: [{name: amount, data_type: numeric}]
    returns: {data_type: numeric}
