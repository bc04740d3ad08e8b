# Each is short for a man's name and a woman's, so it tells a couple apart no better than an initial.
unisex: al alex andy ash charlie chris frankie jamie jess jo lou nicky pat ronnie sam sasha terry

# The `nicknames` package knows English ones. These are the spellings of a name, then forms that look unlike it.
nicknames:
  jose: pepe
  josefa josefina: pepa pepita
  francisco: paco pancho curro chico
  ignacio: nacho
  jesus: chuy chucho
  guillermo: memo
  eduardo: lalo
  enrique: quique kike
  manuel: manolo
  dolores: lola
  guadalupe: lupe lupita
  concepcion: concha conchita
  rosario: charo
  giuseppe: beppe peppe pino
  giovanni: gianni nanni
  luigi: gigi gino
  johannes johann: hans hannes jan
  josef: sepp jupp
  nikolaus: klaus
  cornelis: kees cees
  hendrik: henk
  willem: wim pim
  aleksandr alexander aleksandra alexandra: sasha sascha shura
  dmitri dmitriy dmitrii dmitry: dima mitya
  mikhail: misha
  vladimir: vova volodya
  ivan: vanya
  nikolai nikolay: kolya
  evgeny evgeniy evgenii evgenia: zhenya
  maria mariya: masha
  ekaterina yekaterina: katya katia
  natalia natalya: natasha
  anastasia anastasiya: nastya
  katarzyna: kasia
  malgorzata: gosia
  joanna: asia
  jakub: kuba

# Words that make a name a couple's, and words that mean "child of".
couple: and und et en og och
child_of: bin ibn bint binti

generations:
  1: sr
  2: jr filho hijo ii
  3: iii
  4: iv
