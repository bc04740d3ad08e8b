name: customers
source: {entity_type: /Customer}
fields:
  name: {column: [customer.firstName, customer.lastName], type: person_name}
  family: {column: customer.lastName, type: person_name}
  email: {column: customer.email, type: email}
rules:
  - name: same email and alike name
    all: [{field: email, compare: exact}, {field: name, compare: jaro_winkler, at_least: 0.9}]
  - name: same family name
    action: review
    all: [{field: family, compare: exact}]
