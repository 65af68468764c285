// What every module uses: elements, events and the browser's storage.

export const byId = (id) => document.getElementById(id);

// A string among the children becomes text, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Events: "book" (all was loaded anew), "lines" (some changed), "selection" (other lines are
// listed), "move" (another is current) and "status" (news from the server).
const events = new EventTarget();
export const emit = (name) => events.dispatchEvent(new Event(name));
export const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));

export const recall = (key, storage = localStorage) => JSON.parse(storage.getItem(key));
export const remember = (key, value, storage = localStorage) => storage.setItem(key, JSON.stringify(value));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const NOTICE_MS = 5000;
let noticeTimer;

export function notify(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), NOTICE_MS);
}
