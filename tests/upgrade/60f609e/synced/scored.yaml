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
    role: birth_date
  address:
    column: customer.street
    type: address
  city:
    column: customer.city
    type: text
    role: city
  postcode:
    column: customer.postcode
    type: postcode
  country:
    column: customer.country
    type: country
  segment:
    column: customer.segment
    type: text
    role: category
score:
  match: 0.5
  review: 0.1
  action: match
  subject: name
  prior: -10.9
  namesakes: 0.27
  relatives: 0.37
  crowding: 0.1
  waive:
  - moved
  - namesakes
  weights:
    name:
      same: 11.3
      rearranged: 10.2
      fuller: 9.9
      nickname: 7.7
      typo: 9.0
      typos: 7.5
      possible_typo: 8.1
      initial: 5.9
      similar_given_name: 6.4
      one_name: 5.9
      other_middle_name: 4.7
      other_script: 2.9
      other_family_name: 1.1
      other_given_name: 1.3
      different: -6.2
    email:
      same: 9.4
      typo: 6.6
      similar: 4.1
      different: -2.7
    phone:
      same: 8.8
      typo: 6.5
      similar: 5.7
      different: -2.9
    born:
      same: 9.4
      typo: 5.6
      swapped: 5.3
      close: 0.0
      different: -3.4
      far: -5.1
    address:
      same: 8.4
      same_house: 9.1
      other_unit: 5.7
      similar: 4.7
      same_street: 4.4
      different: -3.7
    city:
      same: 3.4
      rearranged: 6.0
      typo: 7.2
      longer: 7.6
      most_words: 6.9
      some_words: 6.9
      other_number: 4.9
      few_words: -0.4
      other_script: 2.9
      different: -4.3
    postcode:
      same: 8.8
      typo: 3.1
      similar: 5.8
      different: -2.9
    country:
      same: 1.1
      rearranged: 5.9
      typo: 7.2
      longer: 7.6
      most_words: 6.9
      some_words: 1.7
      other_number: 4.9
      few_words: 5.9
      other_script: 2.9
      different: -4.0
    segment:
      same: 2.0
      different: -3.0
