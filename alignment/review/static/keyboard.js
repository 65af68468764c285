// Vowels, accents and letters to click on, for a keyboard that lacks them.
import { byId, recall, remember } from "dom.js";
import { insert } from "editor.js";
import { book } from "book.js";

const keyboard = byId("keyboard");
const [tabs, groups] = [[...byId("groups").children], [...keyboard.querySelectorAll(".keys")]];

function showGroup(chosen) {
  tabs.forEach((tab, n) => {
    tab.ariaPressed = n === chosen;
    groups[n].hidden = n !== chosen;
  });
}

export function toggleKeyboard() {
  keyboard.hidden = !keyboard.hidden;
  remember("keyboard", !keyboard.hidden);
}

tabs.forEach((tab, n) => (tab.onclick = () => showGroup(n)));
for (const group of groups) group.onclick = ({ target }) => target.value && insert(target.value);
keyboard.hidden = !(book.served && recall("keyboard"));
showGroup(0);
