headings:
  given_name: >-
    firstname firstnames first givenname givennames given forename forenames fname namefirst firstnm
    firstinitial christianname vorname prenom primernombre nombres primeironome voornaam fornavn fornamn
    etunimi imie имя
  middle_name: >-
    middlename middlenames middle mname middleinitial namemiddle middlenm midlname patronymic tussenvoegsel
    mellemnavn segundonombre отчество
  family_name: >-
    lastname last surname surnames familyname lname namelast lastnm nachname familienname nomdefamille
    apellido apellidos cognome sobrenome apelido achternaam efternavn etternavn efternamn sukunimi nazwisko
    фамилия
  name_suffix: suffix namesuffix
  other_name: nickname alias aka maidenname birthname formername preferredname tradingname dba geburtsname
titles: >-
  mr mrs ms miss mx mister dr doctor prof professor rev revd reverend sir capt sgt lt herr frau mme mlle
  monsieur madame sra srta dra dott dottssa dhr mevr drs dipl
male_titles: mr mister sir herr monsieur dhr
female_titles: mrs ms miss frau mme mlle madame sra srta mevr
doubtful_titles: lord lady dame hon fr sr ing ir med mag col captain
degrees: phd dphil esq dds dmd dvm mba cpa cfa msc bsc llb llm obe mbe cbe frcs facs md rn
doubtful_degrees: ma ba ms bs do jd pe np pa kc qc edd
particles: van von de den der del della di da dos la le ten ter
filler_words: >-
  unknown unk none null nan na test testing dummy sample anonymous anon noname fnu lnu nfn nln asdf xx+
  firstname lastname surname name user customer deleted
stand_ins: >-
  (?:john|jane|johnny|baby|unknown) (?:[a-z] )?doe(?: \d+)?, (?:baby|infant|newborn|twin)
  ?(?:boy|girl|male|female)(?: .*)?, \S+ baby ?(?:boy|girl)(?: \S)?, (?:unknown|unidentified)
  (?:male|female|person|patient)(?: .*)?, (?:max|erika) muster(?:mann|frau), nomen nescio, n n, (?:walk
  in|cash|guest|one time) customer, walk in
unknown_parts: fnu lnu nfn nln
given_names: >-
  jose juan luis carlos jorge pedro miguel manuel francisco javier ana carmen joao paulo giuseppe giovanni
  marco luca francesca pierre michel philippe nathalie hans klaus jurgen wolfgang stefan andreas sabine
  ursula lars anders erik jens soren mette piotr krzysztof katarzyna ivan sergey olga mohammed muhammad
  mohamed ahmed ali fatima mehmet wei jun hiroshi raj priya amit александр сергей иван елена ольга анна
