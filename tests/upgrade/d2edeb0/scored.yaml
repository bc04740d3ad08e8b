fields:
  name:
    column:
    - customer.firstName
    - customer.lastName
    type: person_name
  email:
    column: customer.email
    type: email
  phone:
    column: customer.phone
    type: phone
  born:
    column: customer.birthDate
    type: date
  address:
    column: customer.street
    type: address
  city:
    column: customer.city
    type: text
  postcode:
    column: customer.postcode
    type: postcode
  country:
    column: customer.country
    type: country
  segment:
    column: customer.segment
    type: text
score:
  match: 0.8
  review: 0.2
  subject: name
  shape: groups
  prior: -8.1
  waive:
  - moved
  - namesakes
  weights:
    name:
      same: 12.2
      rearranged: 12.2
      fuller: 12.2
      nickname: 12.0
      typo: 12.2
      typos: 11.0
      initial: 8.6
      other_middle_name: 9.2
      similar_given_name: 9.6
      other_script: 0.0
      one_name: 7.1
      other_family_name: 2.5
      other_given_name: 1.8
      other_one_name: -2.8
      different: -7.7
    email:
      same: 12.7
      typo: 12.7
      similar: 6.4
      different: -2.1
    phone:
      same: 10.0
      typo: 9.6
      different: -2.4
    born:
      same: 11.3
      swapped: 9.4
      typo: 6.0
      close: -0.2
      different: -3.9
      far: -4.7
    address:
      same: 9.4
      same_house: 9.4
      other_unit: 8.6
      same_street: 4.2
      similar: 1.2
      different: -3.6
    city:
      same: 4.3
      very_alike: 4.3
      alike: 3.3
      partly_alike: 2.4
      slightly_alike: 0.1
      different: -3.1
    postcode:
      same: 8.9
      typo: 3.1
      different: -3.4
    country:
      same: 1.5
      different: -3.8
    segment:
      same: 1.2
      very_alike: 1.2
      alike: 1.2
      partly_alike: 1.2
      slightly_alike: 0.0
      different: -2.8
