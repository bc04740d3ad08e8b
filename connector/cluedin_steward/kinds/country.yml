headings:
  country: country countryregion landregion land pays pais paese nazione kraj страна
  nationality: nationality citizenship countryofbirth birthcountry staatsangehorigkeit nationalite
also_known_as:
  US: united states of america, america
  GB: uk, great britain, britain, england, scotland, wales, northern ireland, grossbritannien
  NL: holland
  CZ: czech republic
  RU: russian federation
  TR: turkey, turkiye
  KR: korea, republic of korea, korea republic of, korea south
  CN: peoples republic of china, prc
  AE: uae
  VN: viet nam
  IE: republic of ireland, eire
  CI: ivory coast
  HK: hong kong
  MO: macau, macao
  MM: myanmar, burma
  MK: macedonia
  SZ: swaziland
  SK: slovak republic
  IR: iran islamic republic of
  TW: taiwan province of china
  SY: syrian arab republic
  CD: democratic republic of the congo, dr congo, drc
  CG: republic of the congo, congo
  CV: cabo verde
  PS: palestine
  GR: el
  DE: federal republic of germany
  SA: ksa
  MD: republic of moldova, moldova republic of
  TZ: tanzania united republic of
  VA: holy see
codes_of_states: al ar az ca co de ga id il in ky la ma md me mn mo ms mt nc ne pa sc sd tn va
