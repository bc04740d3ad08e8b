"use strict";

// Finds records among the cards that the page holds as text. record_search.py defines the fits.

const [WHOLE_VALUES, WHOLE_WORDS, PARTS_OF_WORDS, NOT_FOUND] = [0, 1, 2, 3];
const FOLDED_LETTERS = JSON.parse(document.getElementById("folded-letters").textContent);
const GAP = "[^\\p{L}\\p{N}\\n]";
const TRUNK_PREFIX = /^0+(?=\d{4,}$)/;

const foldedLetter = (letter) => FOLDED_LETTERS[letter] ?? letter.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();
const folded = (text) => text.replace(/[^\0-\x7f]/gu, foldedLetter).toLowerCase();

/** The text of each record on a card, with a line for each value, and then the card's group id. */
function textsOf(card) {
  const records = card.slice(card.indexOf("<tbody>"), card.indexOf("</table>")).split("<tr>").slice(1);
  return [...records, card.match(/<code>(.*?)<\/code>/)?.[1] ?? ""].map((markup) => folded(
    markup.replace(/<(b|samp)\b.*?<\/\1>|&\w+;/g, " ").replace(/<td/g, "\n<td").replace(/<[^>]*>/g, ""),
  ));
}

/** A function that says how well a text fits the query, or null for an empty query. */
function fitter(query) {
  if (!query.trim()) return null;
  const words = folded(query.slice(0, 200)).split(/[\s,;]+/).map((word) => word.replace(/[^\p{L}\p{N}]/gu, ""))
    .filter(Boolean)
    .map((word) => (TRUNK_PREFIX.test(word) ? "0*" : "") + [...word.replace(TRUNK_PREFIX, "")].join(`${GAP}*`));
  const anyWord = `(?:${[...new Set(words)].join("|")})`;
  const allWithin = (before, after) => {
    const patterns = words.map((word) => new RegExp(before + word + after, "mu"));
    return (text) => patterns.length > 0 && patterns.every((pattern) => pattern.test(text));
  };
  const hasParts = allWithin("", "");
  const hasWords = allWithin("(?<![\\p{L}\\p{N}])", "(?![\\p{L}\\p{N}])");
  const hasValues = allWithin(`^${GAP}*(?:${anyWord}${GAP}+)*`, `(?:${GAP}+${anyWord})*${GAP}*$`);
  return (text) => {
    if (!hasParts(text)) return NOT_FOUND;
    if (!hasWords(text)) return PARTS_OF_WORDS;
    return hasValues(text) ? WHOLE_VALUES : WHOLE_WORDS;
  };
}
