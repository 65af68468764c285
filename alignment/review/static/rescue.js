// Release 0.1.0's report.html kept decisions in the browser until they were saved as a file.
// This offers any that are still there, since that page has been replaced by this one.
import { book, placeOf } from "book.js";
import { byId, counted, element, recall } from "dom.js";

// Later than that release's stored corrections, and earlier than any made since.
const TIME = new Date(1000).toISOString();

export function offerOldDecisions() {
  const lines = new Map(book.lines.map((line) => [placeOf(line), line]));
  const rows = (recall(book.id) ?? []).flatMap(([place, { text, overruled }]) => {
    const [page, box] = JSON.parse(place);
    const line = lines.get(placeOf({ page, box }));
    const label = line?.label ?? null;
    const hasLapsed = line?.decision && (label === text || label !== overruled);
    return hasLapsed ? [] : [`${JSON.stringify({ page, box, text, time: TIME })}\n`];
  });
  if (!rows.length) return;
  const banner = byId("rescue");
  banner.hidden = false;
  banner.firstChild.textContent = `This browser holds ${counted(rows.length, "decision")} from an earlier version of this page. Save them, and give the file to heocr-tess correct.`;
  byId("rescue-save").onclick = () => element("a", { href: URL.createObjectURL(new Blob(rows)), download: "review-lines.jsonl" }).click();
  byId("rescue-forget").onclick = () => {
    if (!confirm("Delete these decisions from the browser?")) return;
    localStorage.removeItem(book.id);
    banner.hidden = true;
  };
}
