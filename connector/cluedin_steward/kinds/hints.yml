# What the words of a heading suggest to inference, besides the meanings that each kind lists.
someone_else: >-
  owner assigned assignee rep representative salesperson advisor adviser approver handler staff doctor
  physician gp teacher referrer referred supervisor
shared: >-
  household hh family account acct policy contract order invoice case group employer company branch dwelling
  haushalt konto vertrag foyer menage compte contrat hogar familia cuenta poliza huishouden husstand
works_for: employer affiliation arbeitgeber employeur
variant: size color colour variant edition version volume strength flavor flavour grosse farbe taille couleur
day: day dd d bd tag jour dia dag giorno
month: month mon mm m bm monat mois mes maand mese
year: year yr yy yyyy y by jahr annee ano anno jaar
# The meaning of each of CluedIn's data types that has one.
data_types:
  Email: email
  PhoneNumber: phone
  Uri: url
  DateTime: date
  GeographyCity: city
  GeographyState: region
  GeographyCountry: country
  GeographyCoordinates: location
  PersonName: name
  OrganizationName: name
  Identifier: identifier
  Guid: identifier
  Money: price
  Boolean: category
  Lookup: category
  Currency: category
  TimeZone: category
  Color: category
  Html: description
owners_of_data_types:
  PersonName: person
  OrganizationName: organization
