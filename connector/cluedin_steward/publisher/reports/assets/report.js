
// Lists, orders and filters the cards. They come ready drawn, with users' text escaped, from cards.py.

const CARDS_AT_A_TIME = 10;
const MOST_CARDS_PRINTED = 200;
const RECORD_URL = document.body.dataset.recordUrl;

const count = (n) => n.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function linkToCluedIn(name) {
  const href = RECORD_URL.replace("{id}", encodeURIComponent(name.textContent));
  name.replaceWith(element("a", { href, className: name.className, target: "_blank", rel: "noreferrer" }, ...name.childNodes));
}

/** Hide the later records and links of a large group behind a button. */
function fold(card) {
  card.classList.add("folded");
  const [records, links] = ["tbody tr", ".links li"].map((selector) => [...card.querySelectorAll(selector)]);
  const isAnyHidden = (all) => all.some((one) => getComputedStyle(one).display === "none");
  if (!isAnyHidden([...records, ...links])) return;
  const label = isAnyHidden(records) ? `${count(records.length)} records` : `${count(links.length)} reasons`;
  const button = card.appendChild(element("button", {}, `Show ${label}`));
  button.addEventListener("click", () => {
    card.classList.remove("folded");
    button.remove();
    card.focus({ preventScroll: true });
  });
}

class CardList {
  constructor(section) {
    this.section = section;
    [this.form, this.list, this.more] = ["form", ".cases", ".more"].map((part) => section.querySelector(part));
    this.cases = section.querySelector("script").textContent.split(/(?=<article )/).map((card) => {
      const [, score, change] = card.match(/data-score=(\S+) data-change="(\w*)"/);
      return { card, score: Number(score), change };
    });
    this.form.hidden = false;
  }

  get state() {
    return { ...Object.fromEntries(new FormData(this.form)), shown: this.list.children.length };
  }

  restore(state) {
    for (const control of this.form.elements) control.value = state?.[control.name] ?? "";
    this.restart(state?.shown);
  }

  restart(shown = 0) {
    const { search, order, change } = this.state;
    const fitOf = fitter(search);
    for (const one of this.cases) {
      one.fits = fitOf ? (one.texts ??= textsOf(one.card)).map(fitOf) : [];
      one.fit = fitOf ? Math.min(...one.fits) : WHOLE_VALUES;
    }
    this.found = this.cases.filter((one) => one.fit !== NOT_FOUND && (!change || change.split(" ").includes(one.change)));
    this.found.sort((a, b) => a.fit - b.fit || (order === "weakest" ? a.score - b.score : 0));
    this.list.replaceChildren();
    this.show(Math.max(shown, CARDS_AT_A_TIME));
  }

  /** Add the next cards, and return them. */
  show(number) {
    const added = this.found.slice(this.list.children.length).slice(0, number).map((one) => this.add(one));
    const { search, change, shown } = this.state;
    this.more.hidden = shown === this.found.length;
    this.section.querySelector(".shown").textContent = shown
      ? `Showing ${count(shown)} of ${count(this.found.length)}${search.trim() || change ? " found" : ""}.`
      : "None in this list.";
    return added;
  }

  add({ card: markup, fits, fit }) {
    this.list.insertAdjacentHTML("beforeend", markup);
    const card = Object.assign(this.list.lastElementChild, { tabIndex: -1 });
    card.querySelectorAll("tbody tr").forEach((record, n) => record.classList.toggle("found", fits[n] === fit));
    if (RECORD_URL) card.querySelectorAll(".record-id").forEach(linkToCluedIn);
    fold(card);
    return card;
  }

  pointTo(others) {
    const links = others.filter((other) => other.found.length).map(({ section, found }) => (
      element("a", { href: `#${section.id}` }, `${section.querySelector("h2").textContent} (${count(found.length)})`)));
    const note = this.section.querySelector(".elsewhere");
    note.replaceChildren(this.found.length ? "Also found under:" : "Found under:", ...links);
    note.hidden = !links.length || !this.state.search.trim();
  }

  /** Paper has no Show more. Returns a function that puts the list back as it was. */
  prepareToPrint() {
    const { search, change, shown } = this.state;
    const added = this.show(Math.max(0, MOST_CARDS_PRINTED - shown));
    const filters = [search.trim() && `the search “${search.trim()}”`, change && `“${this.form.elements.change.selectedOptions[0].text}”`];
    const chosen = filters.some(Boolean) ? `, chosen by ${filters.filter(Boolean).join(" and ")}` : "";
    this.section.querySelector(".in-print").textContent = this.state.shown < this.cases.length
      ? `Only ${count(this.state.shown)} of the ${count(this.cases.length)} cases are printed${chosen}.` : "";
    return () => {
      added.forEach((card) => card.remove());
      this.show(0);
    };
  }
}

const lists = [...document.querySelectorAll(".searchable")].map((section) => new CardList(section));

/** What there is to say of the records that are in no group or pair. */
function aboutTheRest(search) {
  if (!search.trim()) return "";
  const unlinked = countUnlinked(search);
  const isListed = lists.some((list) => list.cases.some((one) => one.fit !== NOT_FOUND));
  const [records, has] = unlinked === 1 ? ["record matches", "has"] : ["records match", "have"];
  if (unlinked) return `${count(unlinked)} ${isListed ? "other " : ""}${records}, and ${has} no duplicate.`;
  if (isListed) return "";
  return unlinked === null
    ? "No case on this page matches. The page does not cover every record, so it cannot say whether the data holds one."
    : "Not found: no record of this run has all these words. Type each word in full.";
}

function remember() {
  const textContent = aboutTheRest(lists[0]?.state.search ?? "");
  for (const list of lists) {
    list.pointTo(lists.filter((other) => other !== list));
    Object.assign(list.section.querySelector(".unlinked"), { textContent, hidden: !textContent });
  }
  history.replaceState(lists.map((list) => list.state), "");
}

/** One search serves every list. The box in use stays where it is, though the lists above it change. */
function searchAll(box) {
  const { top } = box.getBoundingClientRect();
  for (const list of lists) {
    if (list.form !== box.form) list.form.elements.search.value = box.value;
    list.restart();
  }
  remember();
  scrollBy(0, box.getBoundingClientRect().top - top);
}

lists.forEach((list, n) => {
  list.restore(history.state?.[n]);
  list.form.addEventListener("submit", (event) => event.preventDefault());
  list.form.addEventListener("input", ({ target }) => {
    if (target.type === "search") return searchAll(target);
    list.restart();
    remember();
  });
  list.more.addEventListener("click", () => {
    const [first] = list.show(CARDS_AT_A_TIME);
    first.focus({ preventScroll: true });
    first.scrollIntoView({ block: "nearest" });
    remember();
  });
});
addEventListener("beforeprint", () => {
  for (const list of lists) addEventListener("afterprint", list.prepareToPrint(), { once: true });
});
addEventListener("hashchange", remember);
remember();
