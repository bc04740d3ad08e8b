"use strict";

// Finds records among the cards that the page holds as text. record_search.py defines the fits.

const [WHOLE_VALUES, WHOLE_WORDS, PARTS_OF_WORDS, NOT_FOUND] = [0, 1, 2, 3];
const GAP = "[^\\p{L}\\p{N}\\n]";
const { word: WORD, lastDigits: LAST_DIGITS, letters: FOLDED_LETTERS, unlinked: UNLINKED } = JSON.parse(document.getElementById("search").textContent);

const foldedLetter = (letter) => FOLDED_LETTERS[letter] ?? letter.normalize("NFKD").replace(/\p{Mn}/gu, "").toLowerCase();
const folded = (text) => text.replace(/[^\0-\x7f]/gu, foldedLetter).toLowerCase();

const lettersOf = (word) => word.replace(/[^\p{L}\p{N}]/gu, "");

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
  const words = [...folded(query.slice(0, 200)).matchAll(new RegExp(WORD, "g"))].flatMap(([, country, zeros, word]) => {
    const prefix = (country ? `(?:0*${country}${GAP}*)?` : "") + (country || zeros ? `(?:0${GAP}*)*` : "");
    return lettersOf(word) ? prefix + [...lettersOf(word)].join(`${GAP}*`) : [];
  });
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

function crc32(word) {
  let sum = -1;
  for (const byte of new TextEncoder().encode(word)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

const checksums = new Uint32Array(Uint8Array.from(atob(UNLINKED ?? ""), (byte) => byte.charCodeAt()).buffer);

/** How many of the records with no duplicate hold all the words of the query. Null if that is not known. */
function countUnlinked(query) {
  if (UNLINKED === null) return null;
  const words = folded(query.slice(0, 200)).replace(new RegExp(LAST_DIGITS, "g"), " $1$2$3$4$5$6$7 ").split(/[\s,;]+/);
  const wanted = new Set(words.map(lettersOf).filter(Boolean).map(crc32));
  let [records, found] = [0, 0];
  for (const sum of wanted.size ? checksums : []) {
    if (sum) found += wanted.has(sum);
    else [records, found] = [records + (found === wanted.size), 0];
  }
  return records;
}
