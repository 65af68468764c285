// Confirming, rejecting and withdrawing, one line at a time, and taking those back.
import { book, decisionOf, draftOf, isDecided, placeOf, startOf, stateOf } from "book.js";
import { send } from "connection.js";
import { notify, recall, remember } from "dom.js";
import { isPrintMissing, typed } from "editor.js";
import { activeOrder, current, moveTo, reveal, selection } from "selection.js";

const KEY = `${book.id} history`;
const MOST_UNDONE = 500;
// Each tab undoes its own actions, and still can once it is reloaded.
const history = recall(KEY, sessionStorage) ?? [];

// `decision` is as `decisionOf` gives it.
function store(line, decision, hard) {
  send("decisions", line, { text: decision, withdrawn: decision === undefined, hard: Boolean(decision && hard) });
}

function decide(decision, { movesOn = true } = {}) {
  const [line, position, text] = [current(), selection.position, typed()];
  history.push({ place: placeOf(line), before: decisionOf(line), after: decision, hard: line.hard, text });
  remember(KEY, history.slice(-MOST_UNDONE), sessionStorage);
  moveTo(position); // The editor lets go of what was typed.
  store(line, decision, line.hard || (!isDecided(line) && ["teach", "score"].includes(activeOrder())));
  if (!movesOn) return;
  // The decision covers the line's stretches, and one more Enter on any would overrule it.
  const isOpen = (other) => other.stretchOf !== line.id && stateOf(other) !== "replaced";
  const next = selection.lines.findIndex((other, place) => place > position && isOpen(other));
  next < 0 ? notify("That was the last line of this list.") : moveTo(next);
}

export function confirm() {
  if (!current()) return;
  if (isPrintMissing()) return notify("The image of this line has not loaded, so its label cannot be confirmed yet.");
  if (!typed().trim()) return notify("The label is empty. Type what is printed, or reject the line.");
  decide(typed().trim());
}

export const reject = () => current() && decide(null);

export function withdraw() {
  if (!current()) return;
  if (!isDecided(current()) && draftOf(current()) === undefined) return notify("This line has no decision to withdraw.");
  decide(undefined, { movesOn: false });
}

// The server gives a label back with one spelling for each sign, so only its letters are compared.
function isAlike(one, other) {
  const letters = (decision) => decision && decision.normalize("NFKD").replace(/[^\p{L}\p{N}]|[װ-ײוי]/gu, "");
  return letters(one) === letters(other);
}

export function undo() {
  const last = history.pop();
  remember(KEY, history.slice(-MOST_UNDONE), sessionStorage);
  if (!last) return notify("There is nothing to undo in this tab.");
  const line = book.lines.find((line) => placeOf(line) === last.place);
  if (!line) return notify("That line has been aligned again since. Find it under Show: My decisions.");
  reveal(line);
  if (!isAlike(decisionOf(line), last.after)) return notify("This line has been decided again elsewhere, so it is left as it is.");
  store(line, last.before, last.hard);
  if (last.text !== startOf(line)) send("drafts", line, { text: last.text });
  notify(`Took back the last action, on ${line.id}.`);
}
