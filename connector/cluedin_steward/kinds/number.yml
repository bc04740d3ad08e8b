headings:
  year: year yr jahr annee ano anno jaar
  age: age alter edad leeftijd
  price: price cost amount msrp preis prix precio prezzo preco prijs pris цена
currencies: >-
  [a-z]{0,2}\p{Sc} usd eur euros? gbp chf dkk sek nok pln czk huf jpy cny inr aud cad nzd brl mxn zar rub kr
  rs fr zl kc руб 圆 元
