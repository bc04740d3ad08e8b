fillers: >-
  n/a, n.a, n. a, n\a, n/d, n/k, \n, null, na, nan, nil, none, nat, unknown, unk, undefined, missing, blank,
  empty, tbd, tba, tbc, not applicable, not available, not known, not provided, not given, not specified,
  not set, not stated, not found, unspecified, unavailable, no data, no value, no name, redacted,
  anonymized, anonymised, withheld, to be confirmed, to be determined, unbekannt, keine angabe, k.a, inconnu,
  inconnue, non renseigne, desconocido, sin datos, desconhecido, sconosciuto, onbekend, n.v.t, nvt, ukendt,
  ukjent, okand, неизвестно, нет данных, н/д, 不明, 未知
spreadsheet_errors: >-
  #n/a, #n/a n/a, #na, #nv, #value!, #ref!, #name?, #div/0!, #num!, #null!, #error!, #spill!, #calc!,
  #wert!, #bezug!, #valeur!
marks: do not use, don'?t use, nicht verwenden, nicht benutzen, ne pas utiliser, no usar, niet gebruiken
doubtful_marks: >-
  duplicate, dup, dupe, dnu, obsolete, inactive, blocked, closed, deleted, deceased, old, gesperrt, dublette
