# For each standard unit: the spellings that convert to it, each with its size in that unit.
units:
  mg: >-
    mcg=0.001 μg=0.001 ug=0.001 mg=1 g=1000 gr=1000 gram=1000 grams=1000 gramm=1000 kg=1000000 kilo=1000000
    мг=1 г=1000 кг=1000000
  ml: ml=1 cl=10 dl=100 l=1000 lt=1000 ltr=1000 liter=1000 liters=1000 litre=1000 litres=1000 мл=1 л=1000
  mm: mm=1 cm=10 m=1000 meter=1000 meters=1000 metre=1000 metres=1000 мм=1 см=10
  in: >-
    "=1 ''=1 ”=1 inch=1 inches=1 zoll=1 pouces=1
  ft: ft=1 foot=1 feet=1
  oz: oz=1 ounce=1 ounces=1 floz=1 lb=16 lbs=16 pound=16 pounds=16
  gb: mb=0.001 gb=1 tb=1000
  mhz: mhz=1 ghz=1000
  hz: hz=1 khz=1000
  w: w=1 watt=1 watts=1 kw=1000
  v: v=1 volt=1 volts=1
  mah: mah=1
  mp: mp=1 megapixel=1 megapixels=1
  rpm: rpm=1
  iu: iu=1
  x: pack=1 pk=1 pcs=1 pieces=1 piece=1 count=1 ct=1 stk=1 stuck=1
