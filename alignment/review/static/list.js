// The list of lines. Only the rows in view are in the document, so a whole book scrolls quickly.
import { describe, textOf } from "book.js";
import { crop } from "crop.js";
import { byId, element, on } from "dom.js";
import { moveTo, selection } from "selection.js";

const ROW_HEIGHT = 70;
const CROP_HEIGHT = 38;
const FACTS_WIDTH = 160;
const SPARE_ROWS = 4; // Beyond each edge, so that the next lines' images are there in time.
const SCROLLING_MS = 60; // A row that is scrolled past sooner fetches no image.
const [list, rows] = [byId("list"), byId("rows")];
const drawn = new Map();
let width;

export const rowsInView = () => Math.max(1, Math.floor(list.clientHeight / ROW_HEIGHT));

function newRow(position) {
  const line = selection.lines[position];
  const row = element(
    "li",
    { onclick: () => moveTo(position) },
    element("div", { className: "facts" }, element("b"), element("bdi", { title: line.id }, line.id)),
    crop(line, width - FACTS_WIDTH, CROP_HEIGHT, SCROLLING_MS),
    element("div", { className: "text", lang: "he", dir: "rtl" }),
  );
  Object.assign(row.style, { top: `${position * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
  return rows.appendChild(row);
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function draw() {
  const top = Math.floor(list.scrollTop / ROW_HEIGHT);
  const [first, end] = [Math.max(0, top - SPARE_ROWS), Math.min(selection.lines.length, top + rowsInView() + SPARE_ROWS)];
  for (const [position, row] of drawn) {
    if (position < first || position >= end) {
      row.remove();
      drawn.delete(position);
    }
  }
  for (let position = first; position < end; position++) {
    if (!drawn.has(position)) drawn.set(position, newRow(position));
    const [row, line] = [drawn.get(position), selection.lines[position]];
    const { state, title } = describe(line);
    row.className = position === selection.position ? `${state} current` : state;
    setText(row.querySelector("b"), title);
    setText(row.querySelector(".text"), textOf(line));
  }
}

function clear() {
  width = list.clientWidth;
  drawn.clear();
  rows.replaceChildren();
  rows.style.height = `${selection.lines.length * ROW_HEIGHT}px`;
}

// The line just decided stays in view above the current one, where there is room.
function follow() {
  const above = rowsInView() > 2 ? 1 : 0;
  const [highest, lowest] = [(selection.position - above) * ROW_HEIGHT, (selection.position + 2) * ROW_HEIGHT - list.clientHeight];
  if (list.scrollTop > highest || list.scrollTop < lowest) list.scrollTop = highest;
  byId("count").textContent = `${selection.lines.length && (selection.position + 1).toLocaleString("en")} of ${selection.lines.length.toLocaleString("en")}`;
  draw();
}

on("selection", clear);
on("move", follow);
on("lines", draw);
list.addEventListener("scroll", draw);
new ResizeObserver(() => {
  if (width !== list.clientWidth) clear();
  draw();
}).observe(list);
