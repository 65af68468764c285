// Which lines are listed, in what order, and which is current. A line that is decided keeps its
// place in the list until the filters change.
import { book, draftOf, isDecided, isLabelled, lineWithId, placeOf, readingOf, stateOf } from "book.js";
import { byId, emit, on, recall, remember } from "dom.js";

const SAMPLE_STEP = 30;
const KEY = `${book.id} place`;
const FILTERS = {
  "All lines": () => true,
  "Not yet decided": (line) => !isDecided(line) && stateOf(line) !== "replaced",
  "My decisions": isDecided,
  "Half-typed": (line) => draftOf(line) !== undefined,
  "With a label": isLabelled,
  "Without a label": (line) => !isLabelled(line),
};
const [search, show, order] = ["search", "show", "order"].map(byId);
export const selection = { lines: [], position: 0, sampleSize: SAMPLE_STEP };
export const current = () => selection.lines[selection.position];
export const activeOrder = () => (search.value.trim() ? "book" : order.value);
let model;

export function moveTo(position) {
  selection.position = Math.max(0, Math.min(selection.lines.length - 1, position));
  const { id, page, box } = current() ?? {};
  const place = { search: search.value, show: show.value, order: order.value, sampleSize: selection.sampleSize, line: { id, page, box } };
  for (const storage of [sessionStorage, localStorage]) remember(KEY, place, storage);
  emit("move");
}

// Makes the line current, and widens the filters if they leave it out.
export function reveal(line) {
  if (selection.lines.includes(line)) return moveTo(selection.lines.indexOf(line));
  [search.value, show.selectedIndex] = ["", 0];
  if (order.value === "sample") order.value = "book";
  select(line);
}

export function enlargeSample() {
  selection.sampleSize += SAMPLE_STEP;
  select();
}

// Marks and the styles of quotes and dashes do not count in a search.
const plain = (text) =>
  text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[״“”]/g, '"').replace(/[׳‘’]/g, "'").replace(/[־–—]/g, "-").toLowerCase();

function found(query) {
  // An id has its page's name in it, and so perhaps spaces.
  const placeInQuery = (line) => ` ${query} `.indexOf(` ${line.id} `);
  const named = book.lines.filter((line) => placeInQuery(line) >= 0);
  if (named.length) return named.sort((a, b) => placeInQuery(a) - placeInQuery(b));
  const words = plain(query).split(/\s+/);
  return book.lines.filter((line) => {
    const text = plain([line.id, line.label, line.draft, line.transcription, readingOf(line)].join(" "));
    return words.every((word) => text.includes(word));
  });
}

function ordered(first) {
  if (order.value === "book") return book.lines;
  if (order.value === "score") {
    const score = (line) => (line.transcription ? line.score ?? 0 : 2);
    return [...book.lines].sort((a, b) => score(a) - score(b));
  }
  const lines = book.orders[order.value].map((place) => book.lines[place]);
  if (order.value === "sample") return lines.slice(0, selection.sampleSize);
  const rank = (line) => (isDecided(line) ? 0 : line === first ? 1 : 2);
  return lines.sort((a, b) => rank(a) - rank(b));
}

// Lists the lines that the filters ask for, and goes to `line` if it is among them.
function select(line, { first } = {}) {
  const query = search.value.trim();
  const wanted = FILTERS[show.value] ?? ((line) => line.reason === show.value);
  show.disabled = order.disabled = Boolean(query);
  selection.lines = query ? found(query) : ordered(first).filter(wanted);
  emit("selection");
  const place = selection.lines.indexOf(line);
  const isQueue = ["teach", "sample"].includes(activeOrder());
  moveTo(place < 0 && isQueue ? selection.lines.findIndex((line) => !isDecided(line)) : place);
}

// `heocr-tess review --line` and `--sample` put what they ask for after a #.
function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("line") && !link.has("sample")) return false;
  search.value = link.getAll("line").join(" ");
  if (book.served && link.has("sample")) {
    [order.value, show.selectedIndex, selection.sampleSize] = ["sample", 0, Number(link.get("sample")) || SAMPLE_STEP];
  }
  history.replaceState(null, "", location.pathname);
  select();
  return true;
}

on("book", () => {
  const place = recall(KEY, sessionStorage) ?? recall(KEY);
  const reasons = new Set(book.lines.map((line) => line.reason).filter(Boolean));
  show.replaceChildren(...[...Object.keys(FILTERS), ...reasons].map((name) => new Option(name)));
  order.querySelector("[value=score]").hidden = !book.hasTranscription;
  if (place) {
    [search.value, show.value, order.value, selection.sampleSize] = [place.search, place.show, place.order, place.sampleSize];
    show.selectedIndex = Math.max(0, show.selectedIndex);
  }
  const line = place && (book.lines.find((line) => placeOf(line) === placeOf(place.line)) ?? lineWithId.get(place.line.id));
  // A new model has another order, which goes on from the line in hand.
  const first = model && model !== book.model ? line : undefined;
  model = book.model;
  if (!followLink()) select(line, { first });
});
addEventListener("hashchange", followLink);
search.addEventListener("input", () => select(search.value.trim() ? undefined : current()));
show.addEventListener("change", () => select(current()));
order.addEventListener("change", () => select(order.value === "book" ? current() : undefined));
