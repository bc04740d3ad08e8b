# Words that only join others, and legal forms that cleaning finds only at a name's end. A name may lack them.
fillers: >-
  and at by da das dba de del der des di die du el en et for in la le les of on the und van von with
  bv cia co corp gmbh inc llc ltd ltda nv plc pte pty pvt sa sarl srl

# Words that make a name that of a separate body beside its namesake: its owner, its charity, its arm for
# property, money or sales, or its company in a region.
affiliates: >-
  holding holdings holdco topco midco bidco opco propco parent beteiligung beteiligungen beteiligungs
  participations participacoes participaciones partecipazioni beheer verwaltung verwaltungs
  verwaltungsgesellschaft geschaftsfuhrungs komplementar management gestion gestao gestioni forvaltning холдинг
  foundation fondation fundacion fundacao fondazione fundacja stiftung stichting stiftelse stiftelsen fonden
  фонд trust trustee trustees nominees endowment charity charitable friends amis amigos amici freunde vrienden
  forderverein freundeskreis auxiliary alumni boosters pta pto pension pensions pensionskasse pensioenfonds
  retirement superannuation employees staff fund funding properties property realty estates immobilien
  grundstucks immobilier immobiliere immobiliare inmobiliaria imobiliaria vastgoed fastigheter fastighets
  eiendom ejendomme kiinteisto nieruchomosci finance financial financing finanz credit leasing capital invest
  investment investments inversiones investimentos ventures assets sales vertrieb vertriebs distribution export
  retail wholesale franchising licensing operations subsidiary international overseas global worldwide europe
  european asia pacific africa america americas emea apac nordic benelux uk usa ireland deutschland france italia espana nederland polska
  schweiz canada australia india china japan

# Other spellings of each number. A single letter may be an initial, so I, V and X are left out.
numbers:
  1: one
  2: ii two
  3: iii three
  4: iv four
  5: five
  6: vi six
  7: vii seven
  8: viii eight
  9: ix nine
  10: ten
  11: eleven
  12: xii twelve
  13: xiii
  14: xiv
  15: xv
  16: xvi
  17: xvii
  18: xviii
  19: xix
  20: xx
  21: xxi
  22: xxii
  23: xxiii
  24: xxiv
  25: xxv
  26: xxvi
  27: xxvii
  28: xxviii
  29: xxix
