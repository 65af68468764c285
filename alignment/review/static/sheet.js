// The picture of the page, which follows the current line and zooms.
import { book, pages, stateOf } from "book.js";
import { byId, element, on, recall, remember } from "dom.js";
import { current, reveal } from "selection.js";

const SVG = "http://www.w3.org/2000/svg";
const [STEP, MOST] = [1.4, 8];
const [viewport, sheet] = [byId("viewport"), byId("sheet")];
const outlines = new Map();
let page;
let zoom = recall("zoom") ?? 1;

export function zoomBy(steps) {
  remember("zoom", (zoom = Math.max(1, Math.min(MOST, zoom * STEP ** steps))));
  centre();
}

function drawPage() {
  const [width, height] = page.size;
  const overlay = document.createElementNS(SVG, "svg");
  overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
  outlines.clear();
  for (const line of page.lines) {
    const outline = overlay.appendChild(document.createElementNS(SVG, "polygon"));
    outline.setAttribute("points", line.corners.join(" "));
    outline.onclick = () => reveal(line);
    outlines.set(line, outline);
  }
  const src = book.served ? `pages/${page.key}` : `${book.cache}/${page.key}.jpg`;
  sheet.style.aspectRatio = `${width} / ${height}`;
  sheet.replaceChildren(element("img", { src, alt: `Page ${page.name}` }), overlay);
}

function colour() {
  for (const [line, outline] of outlines) outline.setAttribute("class", line === current() ? "current" : stateOf(line));
}

// A line that is wider than the view shows its right end, where it starts.
function centre() {
  sheet.style.width = `${100 * zoom}%`;
  if (!current()) return;
  const [left, top, right, bottom] = current().box.map((edge) => (edge * sheet.clientWidth) / page.size[0]);
  const [width, height] = [viewport.clientWidth, viewport.clientHeight];
  viewport.scrollTo(Math.max((left + right - width) / 2, right - 0.95 * width), (top + bottom - height) / 2);
}

on("move", () => {
  if (!current()) return;
  if (page !== pages.get(current().page)) {
    page = pages.get(current().page);
    drawPage();
  }
  colour();
  centre();
});
on("lines", colour);
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(-event.deltaY / 100);
}, { passive: false });
