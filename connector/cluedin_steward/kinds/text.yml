headings:
  honorific: salutation honorific nameprefix prefix anrede civilite aanhef
  gender: gender sex geschlecht sexe sexo sesso geslacht kon kjonn пол
  city: >-
    city town suburb locality municipality ort stadt wohnort ville commune ciudad localidad poblacion citta
    comune cidade plaats woonplaats stad by postort poststed miasto город
  birth_place: birthplace placeofbirth birthcity cityofbirth geburtsort lieudenaissance
  region: >-
    state region province county district neighborhood neighbourhood borough bundesland kanton provincia
    estado provincie область
  title: title titel titre titulo titolo headline
  job_title: jobtitle occupation profession position beruf
  description: >-
    description text body message review descr desc notes note comment comments summary abstract remarks
    details beschreibung bemerkung descripcion descrizione omschrijving beskrivelse описание
  list: list authors coauthors inventors actors cast keywords tags genres categories classes
  brand: brand manufacturer make publisher marke hersteller marque marca
  category: type status category segment class kind flag verified valid consent optin
