headings:
  house_number: >-
    housenumber housenum streetnum houseno streetnumber streetno buildingnumber hausnummer hausnr huisnummer
    husnummer husnr
  address: >-
    address addr street streetname addressline strasse str anschrift adresse rue direccion calle domicilio
    indirizzo endereco morada rua adres straat vej gade gata gatuadress adress ulica адрес улица
  street_type: streettype streetsuffix
  address_unit: apartment apt suite flat
street_types:
  st: street saint
  ave: avenue av avenida avda
  rd: road
  dr: drive
  ln: lane
  blvd: boulevard bd boul bvd
  ct: court crt
  pl: place
  sq: square
  ter: terrace tce terr
  cres: crescent
  cir: circle
  cct: circuit
  cl: close
  pkwy: parkway pky
  hwy: highway
  fwy: freeway
  expy: expressway
  trl: trail
  plz: plaza
  aly: alley
  gdns: gardens
  grv: grove
  pde: parade
  xing: crossing
  tpke: turnpike
  way: wy
  rte: route
  str: strasse straat
  rue:
  chem: chemin
  calle:
  via:
  rua:
  ul: ulica ulitsa
  ул: улица
  вул: вулиця
  пр: проспект
  пер: переулок
other_words:
  n: north
  s: south
  e: east
  w: west
  ne: northeast
  nw: northwest
  se: southeast
  sw: southwest
  apt: apartment
  ste: suite
  fl: floor flr
  rm: room
  bldg: building
  mt: mount
  ft: fort
  hts: heights
  ctr: center centre
  д: дом
  кв: квартира
  1: first
  2: second
  3: third
  4: fourth
  5: fifth
  6: sixth
  7: seventh
  8: eighth
  9: ninth
  10: tenth
fillers: >-
  0, x, test, address, no address, no fixed address, no fixed abode, nfa, homeless, same, same as above, see
  above, address unknown, unknown address
po_boxes: >-
  po box, pobox, pob, postfach, postbus, postboks, postbox, boite postale, bp, case postale, casella
  postale, apartado de correos, apartado postal, caixa postal
# These only show that a value is an address. Cleaning leaves them alone.
street_words: >-
  alameda aleja allee apt box cad caddesi camino carrer carretera corso cours damm estrada flat hill impasse
  jalan jl loop lorong marg mews nagar park paseo piazza pike platz plaza praca quai ring rodovia ronda row
  sok sokak strada suite travessa ufer unit utca viale vicolo walk
street_endings: >-
  allee gade gasse gata gatan gracht katu kuja laan platz plein ring str straat strasse tie vagen vegen
  veien vej weg
