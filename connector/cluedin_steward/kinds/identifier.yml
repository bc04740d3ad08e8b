headings:
  tax_id: >-
    taxid taxnumber taxno taxcode vat vatid vatnumber ein tin ssn socialsecurity nationalid
    nationalinsurance nino passport nhs abn duns lei npi registrationnumber companynumber crn ustid ustidnr
    steuernummer siret siren tva nif cif dni partitaiva codicefiscale cpf cnpj kvk btw bsn cvr cpr orgnr
    orgnummer organisationsnummer personnummer pesel nip инн
  product_code: sku upc ean gtin isbn issn doi asin mpn barcode modelno modelnumber partnumber partno
  identifier: id ids uid uuid guid key ref iban ipaddress macaddress username login kundennummer kundennr
vat_countries: >-
  at be bg ch che cy cz de dk ee el es fi fr gb hr hu ie it lt lu lv mt nl no pl pt ro se si sk xi
