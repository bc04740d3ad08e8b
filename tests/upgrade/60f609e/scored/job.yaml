# What is compared. Delete a field to ignore it, or correct its type.
fields:
  name: {column: [customer.firstName, customer.lastName], type: person_name}
  email: {column: customer.email, type: email}
  phone: {column: customer.phone, type: phone}
  born: {column: customer.birthDate, type: date, role: birth_date}
  address: {column: customer.street, type: address}
  city: {column: customer.city, type: text, role: city}
  postcode: {column: customer.postcode, type: postcode}
  country: {column: customer.country, type: country}
  segment: {column: customer.segment, type: text, role: category}

# Stewards' verdicts, which outrank everything else.
decisions: null

# How pairs are scored. Delete a key to have it learned anew on each run.
score:
  # Pairs at least this probable are grouped. Raise it to group fewer.
  match: 0.5
  # Pairs from here up to `match` are offered for review.
  review: 0.1
  # match: likely pairs are grouped. review: they are only offered.
  action: match
  # The field that names what a record is about.
  subject: name
  # The weight of a pair before anything is compared. Each point doubles the odds of a match.
  prior: -11.1
  # The share of pairs with one name that are not duplicates.
  namesakes: 0.43
  # The share of pairs that agree on the rest, but not on the name.
  relatives: 0.43
  # The share of duplicates that have several good matches.
  crowding: 0.06
  # Vetoes to ignore, such as twins or branches.
  waive: []
  # For each level of agreement. A missing value counts 0, and a rare one counts for more.
  weights:
    name:
      same: 11.5
      rearranged: 10.5
      fuller: 10.4
      nickname: 8.2
      typo: 8.9
      typos: 8.1
      possible_typo: 8.6
      initial: 6.9
      similar_given_name: 7.7
      one_name: 7.8
      other_middle_name: 5.6
      other_script: 4.8
      other_family_name: 1.5
      other_given_name: 1.4
      different: -6.4
    email:
      same: 9.8
      typo: 8.4
      similar: 5.3
      different: -2.9
    phone:
      same: 9.3
      typo: 8.4
      similar: 7.6
      different: -3.1
    born:
      same: 9.8
      typo: 5.3
      swapped: 6.7
      close: -0.1
      different: -3.6
      far: -5.1
    address:
      same: 8.9
      same_house: 10.7
      other_unit: 7.1
      similar: 6.2
      same_street: 4.0
      different: -3.4
    city:
      same: 3.6
      rearranged: 7.8
      typo: 9.1
      longer: 9.5
      most_words: 8.8
      some_words: 8.8
      other_number: 6.8
      few_words: -0.4
      other_script: 4.8
      different: -3.7
    postcode:
      same: 9.2
      typo: 3.7
      similar: 5.2
      different: -2.7
    country:
      same: 1.2
      rearranged: 7.8
      typo: 9.1
      longer: 9.5
      most_words: 8.8
      some_words: 1.3
      other_number: 6.8
      few_words: 7.8
      other_script: 4.8
      different: -4.1
    segment:
      same: 1.7
      different: -3.1
  # What stewards' verdicts add to a pair's weight.
  taught:
    prior: 0.13
    scale: -0.12
    weights:
      name:
        likeness: -0.22
        same: -0.23
        nickname: 0.7
        typo: 0.0
        initial: 0.02
        other_given_name: -0.4
      email:
        likeness: -0.87
        same: -0.3
        similar: -0.23
        different: 0.68
      phone:
        likeness: -0.19
        same: -0.4
        different: -0.23
      born:
        likeness: 0.07
        same: 0.03
        different: -0.05
      address:
        likeness: -0.89
        same: -0.39
        different: 0.49
      city:
        likeness: -0.91
        same: -0.39
        few_words: -0.23
        different: 0.73
      postcode:
        likeness: -0.19
        same: -0.4
        different: -0.23
      country:
        likeness: 0.1
        same: 0.1
      segment:
        likeness: -0.19
        same: -0.4
        different: -0.23
