headings:
  birth_date: >-
    dob birthdate dateofbirth birthday born birth bdate geburtsdatum geburtstag datedenaissance naissance
    nacimiento nascita nascimento geboortedatum fodselsdato fodelsedatum foedselsdato urodzenia рождения
  birth_year: birthyear yearofbirth yob geburtsjahr
  birth_month: birthmonth monthofbirth geburtsmonat
  birth_day: dayofbirth
fillers: >-
  0000-00-00, 0001-01-01, 1111-11-11, 1753-01-01, 1800-01-01, 1899-12-30, 1899-12-31, 1900-01-00,
  1900-01-01, 1970-01-01, 2099-12-31, 2999-12-31, 9999-01-01, 9999-09-09, 9999-12-31, 9999-99-99, 0, 1, 9999
