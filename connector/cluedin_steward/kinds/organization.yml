everyday_words: >-
  private, unlimited, etat, ent, vat, sal, sem, sep, ses, teo, ans, dat, cio, sad, pse, psu, cpt, ong, coop,
  aat, sca, sab, fie, spa
forms_at_either_end: >-
  oy, uab, sarl, ooo, oao, zao, pao, jsc, ojsc, cjsc, pjsc, llc, aktiebolaget, kabushiki kaisha, ооо, оао,
  зао, пао, ао, нао, ип, тов, тоо, пат, прат, чп, фоп, оод, еоод, доо, общество с ограниченной
  ответственностью, акционерное общество, открытое акционерное общество, закрытое акционерное общество,
  публичное акционерное общество, товариство з обмеженою відповідальністю, شركة
forms_or_initials: ab, as, bv, nv, pt, sa, sas, sia
forms_at_the_end: >-
  ag, co, cv, eg, ev, hb, kb, kg, kk, ks, ky, lc, lp, pc, se, sl, ug, cie, pty, pvt, pte, mbh, slu, sau,
  eireli, fze, fzco, wll, and cie, private limited, public limited company, limited liability company,
  limited partnership, limited liability partnership, proprietary limited, aktiengesellschaft,
  kommanditgesellschaft, gesellschaft mit beschränkter haftung, haftungsbeschränkt, société anonyme,
  sociedad anónima, société à responsabilité limitée, sociedad limitada, limitada, società per azioni, de
  cv, naamloze vennootschap, besloten vennootschap, aktiebolag, aktieselskab, berhad, sp zoo, anonim
  şirketi, ltd şti, limited şirketi, αε, επε, ذ م م, בע מ, בעמ
spa_words: beauty day health hotel inn lodge massage med medical nail nails resort salon thermal wellness
unspaced_forms: >-
  株式会社 有限会社 合同会社 合資会社 合名会社 一般社団法人 股份有限公司 有限责任公司 有限責任公司 有限公司 주식회사 유한회사 \([株有同주유]\) บริษัท จํากัด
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
  ホテル 公司 医院 商事 商会 商店 商會 大学 大學 学校 工業 建設 物産 産業 病院 製作所 酒店 銀行 银行 集团 集團 電機 병원 산업 은행 학교
