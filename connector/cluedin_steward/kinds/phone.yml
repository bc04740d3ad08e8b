headings:
  phone: >-
    phone telephone tel mobile cell cellphone fax phonenumber msisdn telefon telefono telefone telefoon
    telefonnummer telefoonnummer handy mobil movil celular cellulare portable tlf телефон
