// The book's lines, as view.py gives them, with whatever the server has not yet acknowledged.
import { byId, emit } from "dom.js";

export const book = { lines: [], pages: [], ...JSON.parse(byId("book").textContent) };
export const pages = new Map();
export const lineWithId = new Map();
// By place, the latest row of each kind that is still on its way.
export const unsent = { decisions: new Map(), drafts: new Map() };

export function load(whole) {
  Object.assign(book, whole);
  pages.clear();
  lineWithId.clear();
  for (const page of book.pages) pages.set(page.name, { ...page, lines: [] });
  for (const line of book.lines) {
    pages.get(line.page).lines.push(line);
    lineWithId.set(line.id, line);
  }
  book.hasTranscription = book.lines.some((line) => line.transcription);
  emit("book");
}

// A line stays the same object, so that lists of lines need not be made again.
export function update(lines) {
  for (const fresh of lines) {
    const line = lineWithId.get(fresh.id);
    for (const key in line) if (!(key in fresh)) delete line[key];
    Object.assign(line, fresh);
  }
}

export const placeOf = ({ page, box }) => `${page} ${box}`;
export const readingOf = (line) => line.reading ?? line.ocr ?? "";
const unsentRow = (kind, line) => (unsent[kind].size ? unsent[kind].get(placeOf(line)) : undefined);

// A person's decision on the line: their label, null if they rejected it, or else undefined.
export function decisionOf(line) {
  const row = unsentRow("decisions", line);
  if (row) return row.withdrawn ? undefined : row.text;
  const fellWithItsLine = lineWithId.get(line.stretchOf)?.decision === "rejected";
  return line.decision === "rejected" && !fellWithItsLine ? null : line.label;
}

export const isDecided = (line) => decisionOf(line) !== undefined;

export function draftOf(line) {
  const row = unsentRow("drafts", line);
  if (row) return row.text ?? undefined;
  return unsentRow("decisions", line) ? undefined : line.draft;
}

// What the editor starts from. A dropped line's transcription is known to differ from the print.
export const startOf = (line) => decisionOf(line) ?? (line.reason ? readingOf(line) : line.transcription);
export const textOf = (line) => draftOf(line) ?? startOf(line);

// One of confirmed, rejected, replaced, kept, dropped and unlabelled.
export function stateOf(line) {
  const decision = decisionOf(line);
  if (decision !== undefined) return decision === null ? "rejected" : "confirmed";
  if (line.decision && !unsentRow("decisions", line)) return "replaced";
  if (!line.reason) return "kept";
  return line.reason === "no transcription" ? "unlabelled" : "dropped";
}

export const isLabelled = (line) => ["confirmed", "kept"].includes(stateOf(line));

export function describe(line) {
  if (draftOf(line) !== undefined) return { state: "draft", title: "Typed, not confirmed" };
  const state = stateOf(line);
  const titles = {
    confirmed: "Confirmed",
    rejected: "Rejected",
    replaced: "Overruled",
    kept: line.stretchOf ? "Kept stretch" : "Kept",
    dropped: `Dropped: ${line.reason}`,
    unlabelled: "No label yet",
  };
  return { state, title: titles[state] };
}
