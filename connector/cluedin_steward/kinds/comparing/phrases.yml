# Words that only join others. A name may have them or not.
fillers: >-
  and at by da das dba de del der des di die du el en et for in la le les of on the und van von with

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
