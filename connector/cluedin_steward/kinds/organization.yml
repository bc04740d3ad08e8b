everyday_words: >-
  private, unlimited, etat, ent, vat, sal, sem, sep, ses, teo, ans, dat, cio, sad, pse, psu, cpt, ong, coop,
  aat, sca, sab, fie, spa
forms_at_either_end: >-
  oy, uab, sarl, ooo, oao, zao, pao, jsc, ojsc, cjsc, pjsc, llc, aktiebolaget, kabushiki kaisha, ооо, оао,
  зао, пао, ао, нао, ип, тов, тоо, пат, прат, чп, фоп, оод, еоод, доо, общество с ограниченной
  ответственностью, акционерное общество, открытое акционерное общество, закрытое акционерное общество,
  публичное акционерное общество, товариство з обмеженою відповідальністю, شركة,
  công ty tnhh, công ty cổ phần, công ty, perseroan terbatas
forms_or_initials: ab, as, bv, nv, pt, sa, sas, sia
forms_at_the_end: >-
  ag, co, cv, eg, ev, hb, kb, kg, kk, ks, ky, lc, lp, pc, se, sl, ug, cie, pty, pvt, pte, mbh, slu, sau,
  eireli, fze, fzco, wll, and cie, private limited, public limited company, limited liability company,
  limited partnership, limited liability partnership, proprietary limited, aktiengesellschaft,
  kommanditgesellschaft, gesellschaft mit beschränkter haftung, haftungsbeschränkt, société anonyme,
  sociedad anónima, société à responsabilité limitée, sociedad limitada, limitada, società per azioni, de
  cv, naamloze vennootschap, besloten vennootschap, aktiebolag, aktieselskab, berhad, sp zoo, anonim
  şirketi, ltd şti, limited şirketi, αε, επε, ذ م م, בע מ, בעמ, spółka z ograniczoną odpowiedzialnością, spółka
  z oo, spółka akcyjna, spółka jawna, spółka komandytowa, společnost s ručením omezeným, spoločnosť s ručením
  obmedzeným, spol s ro, akciová společnost, korlátolt felelősségű társaság, részvénytársaság, società a
  responsabilità limitata, sociedad de responsabilidad limitada, de capital variable, sociedade anônima,
  sociedade limitada, société par actions simplifiée, anpartsselskab, aksjeselskap, osakeyhtiö, osaühing,
  aktsiaselts, unternehmergesellschaft, offene handelsgesellschaft, eingetragener verein, eingetragene
  genossenschaft, gesellschaft bürgerlichen rechts, vennootschap onder firma, met beperkte aansprakelijkheid,
  sendirian berhad, company limited, joint stock company, professional corporation, community interest
  company, designated activity company
# A company stays the same one while it is wound up.
statuses: >-
  in liquidation, in liq, en liquidation, in liquidazione, en liquidación, em liquidação, in liquidatie, w
  likwidacji, w upadłości, v likvidaci, i likvidation, under konkurs, in konkurs, in administration, in
  receivership, em recuperação judicial, dissolved
# These stand before a name and are no part of it.
openings: the, the trustees? (for|of)( the)?, trustees? (for|of)( the)?, messrs
# These stand between two names of one organisation.
other_name_marks: >-
  dba, doing business as, trading as, ta, operating as, formerly, formerly known as, fka, aka, also known as,
  vormals, ehemals, anciennement, handelend onder de naam, hodn, atf, as trustee for
spa_words: beauty day health hotel inn lodge massage med medical nail nails resort salon thermal wellness
unspaced_forms: >-
  株式会社 有限会社 合同会社 合资会社 合名会社 一般社团法人 股份有限公司 有限责任公司 有限公司 주식회사 유한회사 \([株有同주유]\) บริษัท จํากัด
abbreviations:
  international: intl internatl
  manufacturing: mfg
  national: natl
  association: assn
  associates: assocs
  brothers: bros
  department: dept
  university: univ
  institute: inst
  services: svcs
  service: svc
  management: mgmt mgt
  group: grp
  holdings: hldgs
  holding: hldg
  center: ctr centre cntr
  hospital: hosp
  engineering: engg
  laboratories: labs
  systems: sys
  government: govt
  development: dvlpmt
  solutions: solns
  marketing: mktg
  school: sch
  st: saint
  mount: mt
  elementary: elem
  foundation: fdn
  insurance: ins
  equipment: equip
  construction: constr
  organization: organisation
  gebruder: gebr
  and: und
fillers: >-
  test, test company, company, company name, dummy, self, self employed, private, individual, no company,
  retired, unemployed, do not use, 0
trade_words: >-
  academy agency airlines apotheke associates association bakery banca banco bank banque bar bros brothers
  cafe capital center centre church clinic clinica clinique club colegio college committee company
  construction consulting council department ecole electronics energy engineering enterprises escola escuela
  farmacia federation foods foundation gemeinde grill group groupe grupo gruppe gruppo gymnasium holdings
  hospital hotel industries institute insurance international klinik kommune laboratories laboratory labs
  library logistics lycee manufacturing media ministry motors museum partners pharma pharmaceuticals
  pharmacie pharmacy products properties restaurant restaurante ristorante school schule scuola services
  shop society software solutions sons stiftung store studio supplies supply systems technologies trading
  transport univ universidad universita universitat universite university ventures verein
unspaced_trade_words: >-
  ホテル 公司 医院 商事 商会 商店 大学 学校 工业 建设 物产 产业 病院 制作所 酒店 银行 集团 电机 병원 산업 은행 학교
