"use strict";
// Only one screenful of lines is in the document at a time, so a whole book stays quick.
const SCREENFUL = 40;
const CROP_HEIGHT = 54;
const byId = (id) => document.getElementById(id);
const book = JSON.parse(byId("book").textContent);
book.lines = [...document.querySelectorAll(".batch")].flatMap((batch) => JSON.parse(batch.textContent));
const pages = new Map(book.pages.map((page) => [page.name, { ...page, lines: [] }]));
book.lines.forEach((line) => pages.get(line.page).lines.push(line));

// Decisions outlive a closed tab. Each notes the text it overruled, and lapses once that changes.
const placeOf = (line) => JSON.stringify([line.page, line.box]);
const verdictOf = (line) => (line.reason ? null : line.text);
const stored = new Map(JSON.parse(localStorage.getItem(book.id) ?? "[]"));
const decisions = new Map();
for (const line of stored.size ? book.lines : []) {
  const decision = stored.get(placeOf(line));
  const applied = decision && line.corrected && decision.text === verdictOf(line);
  if (decision?.overruled === verdictOf(line) && !applied) decisions.set(line, decision.text);
}
let shown = [];
let position = 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const isKept = (line) => (decisions.has(line) ? decisions.get(line) : verdictOf(line)) !== null;
const marked = (pieces) => pieces.map((text, n) => (n % 2 ? element("mark", {}, text) : text));
const classesOf = (line) => `${isKept(line) ? "" : "dropped"} ${line === shown[position] ? "current" : ""}`;

function crop(line) {
  const [key, top, height, width] = line.crop;
  const scale = Math.min(CROP_HEIGHT / height, (byId("lines").clientWidth - 30) / width);
  const stack = element("img", { src: `${book.cache}/${key}.png`, alt: "" });
  stack.style.transform = `scale(${scale}) translate(${-(line.left ?? 0)}px, ${-top}px)`;
  const frame = element("div", { className: "crop" }, stack);
  frame.style.cssText = `width: ${width * scale}px; height: ${height * scale}px`;
  return frame;
}

function row(line) {
  const typed = decisions.get(line);
  const decided = decisions.has(line) && (typed === null ? "rejected" : "accepted");
  const facts = [line.id, `score ${line.score}`, decided ? `${decided} here` : line.reason || "kept"];
  if (line.stretchOf) facts.push(`a stretch of ${line.stretchOf}`);
  if (line.explanation && !decided) facts.push(line.explanation);
  return element(
    "li",
    { className: classesOf(line), onclick: () => line !== shown[position] && moveTo(shown.indexOf(line)) },
    crop(line),
    element("div", { className: "label" }, ...marked(typed ? [typed] : line.label ?? [line.text])),
    line.reading ? element("div", { className: "ocr", title: "The model's reading" }, ...marked(line.reading)) : "",
    element("div", { className: "facts", dir: "ltr", lang: "en" }, facts.join(" · ")),
  );
}

function drawSheet(page) {
  const [width, height] = page.size;
  const boxes = page.lines.map((line) => {
    const [left, top, right, bottom] = line.box.map((edge, n) => (100 * edge) / (n % 2 ? height : width));
    const box = element("div", { className: classesOf(line), title: line.id, onclick: () => reveal(line) });
    box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    return box;
  });
  const scan = element("img", { src: `${book.cache}/${page.key}.jpg`, alt: page.name });
  scan.style.aspectRatio = `${width} / ${height}`;
  byId("sheet").replaceChildren(scan, ...boxes);
}

function moveTo(target) {
  position = Math.max(0, Math.min(shown.length - 1, target));
  const first = position - (position % SCREENFUL);
  byId("lines").replaceChildren(...shown.slice(first, first + SCREENFUL).map(row));
  byId("count").textContent = `${shown.length && position + 1} of ${shown.length}`;
  byId("save").textContent = `Save corrections (${decisions.size})`;
  document.querySelector("li.current")?.scrollIntoView({ block: "nearest" });
  if (shown.length) drawSheet(pages.get(shown[position].page));
}

function filter() {
  const [reason, page, score] = ["reason", "page", "score"].map((id) => byId(id).value);
  const wanted = { all: () => true, kept: (line) => !line.reason, dropped: (line) => line.reason };
  shown = book.lines
    .filter(wanted[reason] ?? ((line) => line.reason === reason))
    .filter((line) => line.score <= Number(score || 1) && (!page || line.page === page));
  document.activeElement.blur();
  moveTo(0);
}

function reveal(line) {
  if (!shown.includes(line)) {
    byId("reason").value = "all";
    byId("score").value = 1;
    filter();
  }
  moveTo(shown.indexOf(line));
}

function decide(text) {
  const line = shown[position];
  text === undefined ? decisions.delete(line) : decisions.set(line, text);
  const entries = [...decisions].map(([line, text]) => [placeOf(line), { text, overruled: verdictOf(line) }]);
  localStorage.setItem(book.id, JSON.stringify(entries));
  moveTo(position + (text !== undefined));
}

const labelOf = (line) => decisions.get(line) || line.text;

function edit() {
  const input = element("input", { value: labelOf(shown[position]), dir: "rtl" });
  input.onkeydown = (event) => {
    event.stopPropagation();
    if (event.key === "Enter") decide(input.value.trim() || null);
    if (event.key === "Escape") moveTo(position);
  };
  document.querySelector("li.current .label")?.replaceWith(input);
  input.focus();
}

function save() {
  const rows = [...decisions].map(([{ page, box, ocr }, text]) => JSON.stringify({ format: book.format, page, box, text, ocr }) + "\n");
  element("a", { href: URL.createObjectURL(new Blob(rows)), download: `review-${book.name}.jsonl` }).click();
}

// By the key's place, so that a Hebrew keyboard layout works too.
const KEYS = {
  ArrowDown: () => moveTo(position + 1),
  ArrowUp: () => moveTo(position - 1),
  PageDown: () => moveTo(position + SCREENFUL),
  PageUp: () => moveTo(position - SCREENFUL),
  KeyA: () => (labelOf(shown[position]) ? decide(labelOf(shown[position])) : edit()),
  KeyR: () => decide(null),
  KeyU: () => decide(undefined),
  KeyE: edit,
  KeyS: save,
};
document.onkeydown = (event) => {
  const busy = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select");
  if (busy || !KEYS[event.code] || !shown.length) return;
  event.preventDefault();
  KEYS[event.code]();
};

const reasons = new Set(["all", "kept", "dropped", ...book.lines.map((line) => line.reason).filter(Boolean)]);
byId("reason").append(...[...reasons].map((reason) => new Option(reason)));
byId("page").append(new Option("all", ""), ...book.pages.map((page) => new Option(page.name, page.name)));
for (const page of pages.values()) {
  const kept = page.lines.filter((line) => !line.reason).length;
  const bar = element("button", { title: `${page.name}: ${kept} of ${page.lines.length} kept` });
  bar.style.background = `linear-gradient(to top, var(--kept) ${(100 * kept) / (page.lines.length || 1)}%, #e3b9b5 0)`;
  bar.onclick = () => {
    byId("page").value = page.name;
    filter();
  };
  byId("yield").append(bar);
}
for (const id of ["reason", "page", "score"]) byId(id).onchange = filter;
byId("save").onclick = save;
byId("earlier").onclick = KEYS.PageUp;
byId("later").onclick = KEYS.PageDown;
filter();
