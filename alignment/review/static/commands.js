// Every command, with its key and its button. A key is known by its place on the keyboard, so a
// Hebrew layout works too. A letter needs Alt, so that typing is never a command, and no key acts
// in a filter.
import { book, readingOf } from "book.js";
import { confirm, reject, undo, withdraw } from "decisions.js";
import { byId, element } from "dom.js";
import { focusLabel, replaceText } from "editor.js";
import { toggleKeyboard } from "keyboard.js";
import { rowsInView } from "list.js";
import { showAbout, toggleTheme } from "panels.js";
import { current, enlargeSample, moveTo, selection } from "selection.js";
import { zoomBy } from "sheet.js";

const moveBy = (steps) => moveTo(selection.position + steps);
const EDITING = {
  confirm: { code: "Enter", key: "Enter", does: "Confirm the label", run: confirm },
  reject: { code: "KeyR", key: "Alt+R", does: "Reject the line", run: reject },
  withdraw: { code: "KeyW", key: "Alt+W", does: "Withdraw its decision", run: withdraw },
  undo: { code: "KeyU", key: "Alt+U", does: "Undo the last action", run: undo },
  transcription: { code: "KeyT", key: "Alt+T", does: "Take the transcription", run: () => replaceText(current()?.transcription) },
  reading: { code: "KeyM", key: "Alt+M", does: "Take the model's reading", run: () => current() && replaceText(readingOf(current())) },
  marks: { code: "KeyK", key: "Alt+K", does: "Show or hide the marks", run: toggleKeyboard },
  train: { run: () => byId("training").showModal() },
  more: { run: enlargeSample },
};
const COMMANDS = {
  ...(book.served && EDITING),
  previous: { code: "ArrowUp", key: "↑", does: "The line before", repeats: true, run: () => moveBy(-1) },
  next: { code: "ArrowDown", key: "↓", does: "The next line", repeats: true, run: () => moveBy(1) },
  earlier: { code: "PageUp", key: "Page Up", does: "A screen back", repeats: true, run: () => moveBy(-rowsInView()) },
  later: { code: "PageDown", key: "Page Down", does: "A screen on", repeats: true, run: () => moveBy(rowsInView()) },
  larger: { code: "KeyI", key: "Alt+I", does: "Zoom in on the page", repeats: true, run: () => zoomBy(1) },
  smaller: { code: "KeyO", key: "Alt+O", does: "Zoom out", repeats: true, run: () => zoomBy(-1) },
  search: { code: "KeyS", key: "Alt+S", does: "Search", run: () => byId("search").select() },
  about: { run: showAbout },
  theme: { run: toggleTheme },
  help: { run: () => byId("help").showModal() },
};

function commandFor(event) {
  const { target, altKey } = event;
  const code = event.code === "NumpadEnter" ? "Enter" : event.code;
  // AltGr, and Option on a Mac, type vowels in the Hebrew layouts.
  const isTyping = event.isComposing || event.getModifierState("AltGraph") || /^\p{M}$/u.test(event.key);
  if (isTyping || event.ctrlKey || event.metaKey || target.closest("input, select, dialog")) return;
  const command = Object.values(COMMANDS).find((command) => command.code === code);
  if (code === "Enter") return target.matches("button") ? undefined : command;
  if (code.startsWith("Key")) return altKey ? command : undefined;
  return altKey || event.shiftKey ? undefined : command;
}

document.addEventListener("keydown", (event) => {
  const command = commandFor(event);
  if (command) {
    event.preventDefault();
    // A key that is held down must not confirm lines that nobody has looked at.
    if (command.repeats || !event.repeat) command.run();
  } else if (event.key === "Enter" && event.target.matches("#search")) {
    event.preventDefault();
    book.served ? focusLabel() : event.target.blur();
  }
});

// The label keeps the focus, so that typing goes on in it after a click.
document.querySelector("main").addEventListener("mousedown", (event) => {
  if (!book.served || !event.target.closest("button, li, polygon")) return;
  event.preventDefault();
  focusLabel();
});
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => document.activeElement.matches("#search") || focusLabel());

for (const button of document.querySelectorAll("[data-action]")) {
  const command = COMMANDS[button.dataset.action];
  [button.disabled, button.onclick] = [!command, command?.run];
  if (command?.key && button.dataset.action in EDITING) button.append(element("kbd", {}, command.key));
  else if (command?.key) button.title += ` (${command.key})`;
}
for (const { key, does, run } of Object.values(COMMANDS).filter((command) => command.key)) {
  const onclick = () => (byId("help").close(), run());
  byId("shortcuts").append(element("button", { type: "button", onclick }, does, element("kbd", {}, key)));
}
