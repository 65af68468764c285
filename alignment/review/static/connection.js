// The way to the server. A row waits in the browser's storage until the server has it on disk.
// Each has a key of its own there, so tabs cannot overwrite one another, and any tab may send it.
import { book, load, pages, placeOf, unsent, update } from "book.js";
import { emit, notify, remember } from "dom.js";

const POLL_MS = 1000;
const TYPING_MS = 300;
const TIMEOUT_MS = 30000;
const prefix = (kind) => `${book.id} ${kind} `;
export const status = { unsaved: 0, failure: "" };
let timer, isSyncing, isWanted, lastTime = 0;

export function send(kind, line, fields) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const { page, box, ocr } = line;
  const text = fields.text?.replace(/\p{Surrogate}/gu, "") ?? null;
  const row = { page, box, ocr, scan: pages.get(page).scan, time: new Date(lastTime).toISOString(), ...fields, text };
  const draftKey = prefix("drafts") + placeOf(line);
  remember(kind === "drafts" ? draftKey : prefix(kind) + crypto.randomUUID(), row);
  if (kind === "decisions") localStorage.removeItem(draftKey);
  showUnsent();
  syncIn(kind === "drafts" ? TYPING_MS : 0);
}

function waiting(kind) {
  return Object.entries(localStorage)
    .filter(([key]) => key.startsWith(prefix(kind)))
    .map(([key, stored]) => ({ key, stored, row: JSON.parse(stored) }))
    .sort((a, b) => a.row.time.localeCompare(b.row.time));
}

function showUnsent() {
  for (const kind in unsent) unsent[kind] = new Map(waiting(kind).map(({ row }) => [placeOf(row), row]));
  status.unsaved = unsent.decisions.size;
  emit("lines");
  emit("status");
}

export async function request(path, body) {
  const posting = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...posting }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  throw new Error(answer?.error ?? "The review is not running. Start it again with the same command.");
}

async function exchange() {
  const [decisions, drafts] = [waiting("decisions"), waiting("drafts")];
  const { lines, edition, version, recut, ...news } = await request("sync", {
    edition: book.edition ?? "",
    version: book.version ?? 0,
    decisions: decisions.map(({ row }) => row),
    drafts: drafts.map(({ row }) => row),
  });
  if (edition === book.edition) {
    update(lines);
    book.version = version;
  } else {
    load(await request("book"));
  }
  for (const { key, stored } of [...decisions, ...drafts]) {
    if (localStorage.getItem(key) === stored) localStorage.removeItem(key);
  }
  Object.assign(status, news);
  if (recut) notify("The book was aligned again, and a line that you confirmed is now cut otherwise. It is listed under Show: Half-typed.");
}

async function sync() {
  [isSyncing, isWanted] = [true, false];
  status.failure = await exchange().then(() => "", (error) => error.message);
  isSyncing = false;
  syncIn(isWanted ? 0 : POLL_MS);
  showUnsent();
}

export function syncIn(delay) {
  isWanted = true;
  clearTimeout(timer);
  if (!isSyncing) timer = setTimeout(sync, delay);
}

export function connect() {
  showUnsent();
  syncIn(0);
  document.addEventListener("visibilitychange", () => syncIn(0));
  // They are safe in the browser, but nobody would train on them until the page is opened again.
  addEventListener("beforeunload", (event) => status.failure && status.unsaved && event.preventDefault());
}
