vague_names:
  name: >-
    name fullname displayname nom nombre nome naam navn namn nimi nazwa bezeichnung название наименование
    фио 姓名 氏名 名称
  code: code number no nr num nummer numero codigo
  date: date datum fecha dato дата
owners:
  person: person people patient employee student author inventor voter individual
  related_person: director manager spouse partner father mother parent guardian ceo emergency kin rep agent
  organization: >-
    company companyname organization organisation org business firm firma firmenname unternehmen entreprise
    societe raisonsociale empresa razonsocial azienda ragionesociale bedrijf bedrijfsnaam virksomhed
    firmanavn foretag supplier vendor employer institution affiliation agency restaurant school hospital
    store site компания организация
  thing: product productname item article produkt artikel produit producto book movie film song track
only_alone: first, last, middle, given, long, cap, land, make, str, flat, web, alter, by, text
