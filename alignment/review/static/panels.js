// What surrounds the lines: whether all is saved, the sample, training and the book's summary.
import { book, isDecided, isLabelled, pages } from "book.js";
import { request, status, syncIn } from "connection.js";
import { byId, counted, element, notify, on, recall, remember } from "dom.js";
import { activeOrder, reveal, selection } from "selection.js";

const trainButton = document.querySelector("[data-action=train]");
let wasTraining = false;

function showSaving() {
  const decided = book.lines.filter(isDecided).length;
  const saving = status.failure ? `${status.unsaved} not saved yet` : status.unsaved ? "saving…" : "all saved";
  byId("saved").textContent = `${decided.toLocaleString("en")} decided, ${saving}`;
  const trouble = status.failure ? `${status.failure} Until then, this browser keeps what you decide and type.` : status.trouble;
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
}

function showSample() {
  const banner = byId("sample");
  banner.hidden = activeOrder() !== "sample" || !status.sample;
  if (banner.hidden) return;
  const { checked, verdict } = status.sample;
  const size = Math.min(selection.sampleSize, book.orders.sample.length);
  banner.firstChild.textContent =
    checked < size
      ? `${checked} of ${size} random lines are checked. Decide every one, and skip none, to get the model's error rate.`
      : verdict || "Too few of these lines are confirmed to give an error rate.";
  banner.querySelector("button").hidden = checked < size || size === book.orders.sample.length;
}

function showTraining() {
  trainButton.hidden = !status.training;
  const { stage = "", share = null, result = "" } = status.training ?? {};
  const percent = share === null ? "…" : ` ${Math.round(100 * share)}%`;
  trainButton.firstChild.textContent = stage ? `Training${percent}` : "Train…";
  byId("stage").textContent = stage && stage + percent;
  if (byId("result").textContent !== result) byId("result").textContent = result;
  share === null ? byId("progress").removeAttribute("value") : (byId("progress").value = share);
  [byId("start").hidden, byId("stop").hidden, byId("progress").hidden] = [Boolean(stage), !stage, !stage];
  if (wasTraining && !stage && !byId("training").open) notify("Training has ended. Press Train… for the result.");
  wasTraining = Boolean(stage);
}

export function showAbout() {
  byId("summary").textContent = status.summary ?? book.summary;
  byId("model").textContent = book.model ? `The readings are those of ${book.model}, with the language model.` : "";
  const bars = [...pages.values()].map(({ name, lines }) => {
    const labelled = lines.filter(isLabelled).length;
    const bar = element("button", { title: `${name}: ${labelled} of ${counted(lines.length, "line")}`, disabled: !lines.length });
    bar.style.setProperty("--share", `${(100 * labelled) / (lines.length || 1)}%`);
    bar.onclick = () => {
      byId("about").close();
      byId("order").value = "book";
      byId("order").dispatchEvent(new Event("change"));
      reveal(lines[0]);
    };
    return bar;
  });
  byId("yield").replaceChildren(...bars);
  byId("about").showModal();
}

export const toggleTheme = () => remember("dark", document.documentElement.classList.toggle("dark"));

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
(systemIsDark.onchange = () => document.documentElement.classList.toggle("dark", recall("dark") ?? systemIsDark.matches))();
for (const action of ["start", "stop"]) {
  byId(action).onclick = () => request(`training/${action}`, {}).then(() => syncIn(0), (error) => notify(error.message));
}
on("status", showSaving);
on("status", showTraining);
on("status selection", showSample);
