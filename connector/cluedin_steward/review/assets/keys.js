// The keyboard: a key for each answer, and the keys that tick the records of a group.

const ACTIONS = {
  s: "same", d: "different", u: "unsure", x: "split", z: "undo", g: "golden", arrowleft: "back", arrowright: "skip",
};

export const boxes = () => [...document.querySelectorAll("#case input[type=checkbox]")];

function moveFocus(by) {
  const all = boxes();
  all[Math.max(0, Math.min(all.length - 1, all.indexOf(document.activeElement) + by))].focus();
}

// On a keyboard with no Latin letters, the key's place stands in for its letter.
function keyOf(event) {
  const isOtherScript = /^\p{L}$/u.test(event.key) && !/\p{Script=Latin}/u.test(event.key);
  return (isOtherScript ? event.code.replace("Key", "") : event.key).toLowerCase();
}

/** `act` takes the name of an action, and `leave` the field that the steward is done with. */
export function listenToKeys(act, leave) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const [key, { target }] = [keyOf(event), event];
    const inField = target.matches?.("select, input:not([type=checkbox])");
    if (inField && (key === "escape" || (key === "enter" && target.tagName === "INPUT"))) leave(target);
    else if (inField && (target.type !== "radio" || key.startsWith("arrow"))) return;
    else if (event.repeat && (key in ACTIONS || key === "enter")) { /* A held key answers once. */ }
    else if (key in ACTIONS) act(ACTIONS[key]);
    else if (key === "/") document.querySelector("[name=search]").select();
    else if (key === "n") document.getElementById("note").focus();
    else if (/^[1-9]$/.test(key)) boxes()[key - 1]?.click();
    else if (["arrowup", "arrowdown"].includes(key) && boxes().length) moveFocus(key === "arrowup" ? -1 : 1);
    else return;
    event.preventDefault();
  });
}
