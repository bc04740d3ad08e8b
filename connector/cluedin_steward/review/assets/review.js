// Shows one case at a time and sends the steward's answers. The server builds and escapes the markup.

import { boxes, listenToKeys } from "./keys.js";

const element = (id) => document.getElementById(id);

// Nobody can read a case in less, so an earlier key or click was meant for the one before.
const MILLISECONDS_TO_SEE = 500;
const MILLISECONDS_AFTER_TYPING = 250;
const MILLISECONDS_BETWEEN_SIGNS_OF_LIFE = 20_000;
const ANSWERS = ["same", "different", "unsure", "split"];
const UNREACHABLE = element("signed-in")
  ? "That did not reach the server. Your sign-in may have ended: reload the page."
  : "That did not reach steward review. If it has stopped, start it again and open its new address.";

const form = element("filter");
const isAnyTicked = () => boxes().some((box) => box.checked);
// What outlives a reload. Each step is an answer that can be undone, with the view and batch that it was in.
const kept = JSON.parse(sessionStorage.getItem(location.pathname))
  ?? { tab: crypto.getRandomValues(new Uint32Array(3)).join("-"), who: firstName(), view: "review", showsGolden: false, steps: [] };
const more = element("more-filters");

let shown = null;
let isWaiting = false;
let isNew = false;
let isFilterStale = false;
let isUsingPointer = false;
let seenTimer, typingTimer;

class Refusal extends Error {}

// Only the tab that the command itself opens is told the login name.
function firstName() {
  const opener = new URLSearchParams(location.hash.slice(1)).get("as");
  if (opener) history.replaceState(null, "", location.pathname);
  return element("who").value || opener || localStorage.getItem("who") || "";
}

function keep() {
  kept.filter = Object.fromEntries(new FormData(form));
  kept.showsMore = more.getAttribute("aria-expanded") === "true";
  sessionStorage.setItem(location.pathname, JSON.stringify(kept));
}

function setFilter(filter = {}) {
  form.reset();
  for (const [name, value] of Object.entries(filter)) form.elements[name].value = value;
}

function post(path, message, options = {}) {
  const filter = Object.fromEntries([...new FormData(form)].filter(
    ([name, value]) => value && (name === "state" || form.elements[name].checkValidity())));
  const { tab, sessionId, who, view, batch } = kept;
  const body = JSON.stringify({ tab, session_id: sessionId, who, view, batch, shows_golden: kept.showsGolden, note: element("note").value, filter, ...message });
  return fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, ...options });
}

async function send(path, message = {}) {
  const reply = await post(path, message);
  if (reply.status === 403 && reply.headers.get("Content-Type")?.startsWith("text/plain")) throw new Refusal(await reply.text());
  const screen = await reply.json();
  if (!reply.ok) throw new Refusal(screen.problem);
  kept.view = message.view ?? kept.view;
  if (screen.session_id !== kept.sessionId) showRules(screen.rules);
  [kept.sessionId, kept.batch, kept.question] = [screen.session_id, screen.batch, screen.case?.question];
  if ("step" in screen) kept.steps.push({ step: screen.step, view: kept.view, batch: kept.batch });
  show(screen, "step" in screen && path !== "pick");
}

function show(screen, isAnswered) {
  // A note belongs to one case, and must not go along with the answer to another.
  const isSameCase = JSON.stringify(screen.case?.records) === JSON.stringify(shown?.records) && !isAnswered;
  if (!isSameCase) element("note").value = "";
  const ticks = isSameCase ? boxes().map((box) => box.checked) : [];
  shown = screen.case;
  element("case").innerHTML = screen.html;
  element("case").classList.toggle("has-new-case", !isSameCase);
  boxes().forEach((box, place) => { box.checked = ticks[place]; });
  if (!isSameCase) element("case").scrollTo(0, 0);
  if (!document.activeElement.matches(":is(.top, .bottom) :is(input, select)")) element("case").focus();
  if (screen.said) element("saved").textContent = screen.said;
  showProblem(screen.problem, screen.conflict);
  showCounts(screen.counts);
  element("left-by-kind").textContent = screen.left ? `: ${screen.left}` : " with these filters";
  element("notice").textContent = screen.notice;
  element("notice").hidden = !screen.notice;
  document.querySelector("h1").title = screen.run;
  if (screen.signed_in) element("signed-in").textContent = screen.signed_in;
  showControls();
  isNew = true;
  clearTimeout(seenTimer);
  seenTimer = setTimeout(() => { isNew = false; showReadiness(); }, MILLISECONDS_TO_SEE);
}

function showRules(rules) {
  const { rule: list } = form.elements;
  const chosen = list.value;
  list.replaceChildren(list.options[0], ...rules.map((rule) => new Option(rule, rule, false, rule === chosen)));
}

function showControls() {
  const many = shown?.records.length > 2;
  document.querySelector("[data-action=split]").hidden = !many;
  for (const label of document.querySelectorAll("[data-many]")) {
    label.textContent = many ? label.dataset.many : label.dataset.two;
  }
  document.body.dataset.showing = kept.view;
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-current", button.dataset.view === ({ bulk: "review", missed: "spot" }[kept.view] ?? kept.view));
  }
}

function showCounts(counts) {
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  element("left").textContent = counts.open.toLocaleString();
  element("progress").value = total ? 1 - counts.open / total : 1;
  for (const count of form.querySelectorAll("[data-count]")) {
    count.textContent = counts[count.dataset.count].toLocaleString();
  }
}

function isAllowed(action) {
  if (isWaiting) return false;
  if (action === "undo") return kept.steps.length > 0;
  if (action === "golden") return shown !== null;
  if (action === "skip" || action === "back") return shown !== null && kept.view === "review";
  return !isNew && (shown !== null || !ANSWERS.includes(action));
}

function showReadiness() {
  document.body.setAttribute("aria-busy", isWaiting || isNew);
  for (const button of document.querySelectorAll("[data-action]")) {
    button.setAttribute("aria-disabled", !isAllowed(button.dataset.action));
  }
}

function showProblem(text = "", verdicts = "") {
  element("problem").textContent = text;
  element("problem").insertAdjacentHTML("beforeend", verdicts);
  element("problem").hidden = !text;
  if (text) element("saved").textContent = "";
}

// One request at a time, so that what is on the page is always what an answer is about.
async function run(task) {
  if (isWaiting) return;
  isWaiting = true;
  showReadiness();
  try {
    await task();
  } catch (error) {
    showProblem(error instanceof Refusal ? error.message : UNREACHABLE);
    if (!kept.who.trim()) element("who").focus();
  }
  keep();
  isWaiting = false;
  showReadiness();
  if (isFilterStale) applyFilter();
}

function applyFilter() {
  clearTimeout(typingTimer);
  typingTimer = undefined;
  isFilterStale = isWaiting;
  run(() => send("look"));
}

// The step is forgotten only once the server has dealt with it, so that a failed undo can be tried again.
async function undo() {
  await send("undo", kept.steps.at(-1));
  kept.steps.pop();
}

async function toggleGolden() {
  kept.showsGolden = !kept.showsGolden;
  await send("open", shown);
  document.querySelector(".golden").scrollIntoView({ block: "nearest" });
}

function lookAt({ filter, ...message }) {
  if (filter) setFilter(filter);
  return send("look", message);
}

function act(action) {
  if (!isAllowed(action)) return;
  const leaving = shown?.records.filter((_, place) => boxes()[place]?.checked);
  if (action === "undo") run(undo);
  else if (action === "golden") run(toggleGolden);
  else if (action === "skip") run(() => send("look", { start: shown.question, way: "on" }));
  else if (action === "back") run(() => send("look", { start: shown.question, way: "back" }));
  else if (!ANSWERS.includes(action)) run(() => send(action));
  else if (action !== "split" && leaving.length) showProblem("Press X to split off the ticked records, or untick them.");
  else run(() => send("answer", { case: shown, answer: action, leaving }));
}

listenToKeys(act, () => {
  if (typingTimer) applyFilter();
  element("case").focus();
});
document.addEventListener("keydown", () => { isUsingPointer = false; });
document.addEventListener("click", (event) => {
  const { action, view, look, open, pick, takeBack } = event.target.closest("button")?.dataset ?? {};
  // The first click of a double click has redrawn the page, so the second would hit something else.
  if (event.detail > 1 && element("case").contains(event.target)) return;
  if (action) act(action);
  else if (view) run(() => send("look", { view, batch: "" }));
  else if (look) run(() => lookAt(JSON.parse(look)));
  else if (takeBack) run(() => send("take_back", { name: takeBack }));
  else if (open) run(() => send("open", JSON.parse(open)));
  else if (pick) run(() => send("pick", { case: shown, ...JSON.parse(pick) }));
});
more.addEventListener("click", () => {
  more.setAttribute("aria-expanded", more.getAttribute("aria-expanded") === "false");
  keep();
});
element("who").addEventListener("input", ({ target }) => {
  kept.who = target.value;
  localStorage.setItem("who", kept.who);
  keep();
});
form.addEventListener("input", (event) => {
  const isTyping = ["search", "number"].includes(event.target.type);
  if (isUsingPointer && !isTyping) element("case").focus();
  keep();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(applyFilter, isTyping ? MILLISECONDS_AFTER_TYPING : 0);
});
form.addEventListener("pointerdown", () => { isUsingPointer = true; });
document.addEventListener("visibilitychange", () => {
  // Another tab may have answered this case in the meantime, which the card then shows.
  const isIdle = !isAnyTicked() && element("problem").hidden;
  if (!document.hidden && isIdle) run(() => (shown ? send("open", shown) : send("look")));
});
setInterval(() => post("stay", { question: shown?.question }).catch(() => {}), MILLISECONDS_BETWEEN_SIGNS_OF_LIFE);
addEventListener("pagehide", () => post("stay", {}, { keepalive: true }).catch(() => {}));
element("who").value = kept.who;
setFilter(kept.filter);
more.setAttribute("aria-expanded", Boolean(kept.showsMore));
run(() => send("look", { start: kept.question }));
