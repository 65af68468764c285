// The current line: its print, the label being typed, the transcription and the model's reading.
import { book, describe, draftOf, isLabelled, readingOf, startOf, stateOf, textOf } from "book.js";
import { send } from "connection.js";
import { crop } from "crop.js";
import { byId, element, on } from "dom.js";
import { current } from "selection.js";

const PRINT_HEIGHT = 64;
const PADDING = 14;
const [SMALLEST, LARGEST] = [17, 32]; // Font sizes, in pixels.
const FILLED = 0.96; // Of the print's width, so that a letter can be added without wrapping.
const label = byId("label");
const ruler = document.createElement("canvas").getContext("2d");
let isTouched = false; // Once it is, no news from the server or another tab replaces the text.
let shownRows;

export const typed = () => label.value;
export const focusLabel = () => book.served && label.focus();

export function isPrintMissing() {
  const image = byId("print").querySelector("img");
  return image.complete && !image.naturalWidth;
}

// This way of inserting keeps the text box's own undo, as no other does.
export function insert(text) {
  label.focus();
  document.execCommand("insertText", false, text);
}

export function replaceText(text) {
  if (!text || !book.served) return;
  label.select();
  insert(text);
}

const shaded = (pieces) => pieces.map((text, n) => (n % 2 ? element("mark", {}, text) : text));

function withDoubts(line) {
  const words = readingOf(line).split(" ");
  return words.flatMap((word, n) => [n ? " " : "", line.doubted?.includes(n) ? element("u", {}, word) : word]);
}

function explanation(line) {
  const part = line.stretchOf ? `This is a stretch of ${line.stretchOf}. ` : "";
  const sentences = {
    kept: "The label is the transcription's.",
    dropped: line.explanation,
    replaced: "A decision on the same print, cut with other ends, stands in its place.",
    unlabelled: book.served && "The model's reading becomes a label only when you confirm it.",
  };
  return part + (sentences[stateOf(line)] || "");
}

function fitHeight() {
  label.style.height = 0;
  label.style.height = `${label.scrollHeight + label.offsetHeight - label.clientHeight}px`;
}

function refresh() {
  const line = current();
  [byId("editor").hidden, byId("nothing").hidden] = [!line, Boolean(line) || !book.lines.length];
  if (!line) return;
  const { state, title } = describe(line);
  const text = book.served || isLabelled(line) ? textOf(line) : "";
  if (!isTouched && label.value !== text) label.value = text;
  fitHeight();
  // Drawing the same again would undo a selection that is being made to copy from.
  const rows = JSON.stringify([line.id, title, line.transcription, readingOf(line)]);
  if (rows === shownRows) return;
  shownRows = rows;
  Object.assign(byId("state"), { className: state, textContent: title });
  byId("name").textContent = line.id;
  byId("why").textContent = explanation(line);
  byId("transcription").replaceChildren(...shaded(line.differences?.[0] ?? [line.transcription ?? ""]));
  byId("reading").replaceChildren(...(line.differences ? shaded(line.differences[1]) : withDoubts(line)));
}

// The text is set as wide as the print, so that each word stands under its image.
function drawPrint() {
  const line = current();
  if (!line) return;
  const image = crop(line, byId("print").clientWidth - PADDING, PRINT_HEIGHT);
  byId("print").replaceChildren(image);
  ruler.font = `100px ${getComputedStyle(label).fontFamily}`;
  const [text, room] = [startOf(line), FILLED * parseFloat(image.style.width)];
  const widthPerPixel = ruler.measureText(text).width / 100;
  const size = Math.max(SMALLEST, Math.min(LARGEST, room / widthPerPixel));
  const spacing = (room - size * widthPerPixel) / Math.max(1, text.split(" ").length - 1);
  byId("editor").style.setProperty("--size", `${size}px`);
  byId("editor").style.setProperty("--spacing", `${Math.max(0, Math.min(size, spacing))}px`);
  fitHeight();
}

on("book", () => (byId("transcription-row").hidden = !book.hasTranscription));
on("lines", refresh);
on("move", () => {
  isTouched = false;
  refresh();
  drawPrint();
  if (!document.activeElement.matches("#search, #show, #order")) focusLabel();
});
addEventListener("resize", drawPrint);
label.readOnly = !book.served;
label.addEventListener("input", () => {
  const line = current();
  isTouched = true;
  send("drafts", line, { text: label.value === startOf(line) ? null : label.value });
});
// Another tab may have decided this line meanwhile, which would have cleared the draft.
on("status", () => {
  const line = current();
  if (line && isTouched && draftOf(line) === undefined && label.value !== startOf(line)) send("drafts", line, { text: label.value });
});
