headings:
  postcode: >-
    postcode postalcode zip zipcode postal plz postleitzahl codepostal codigopostal cp cap cep postnummer
    postnr pincode kodpocztowy индекс
