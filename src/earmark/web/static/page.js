// The page: its tabs, its progress, and keeping it in step with the server.

import { hasCatalog, updateCameras } from "./cameras.js";
import { typedFolders, updateDevices } from "./devices.js";
import { $, $$, count, notify, sentence } from "./dom.js";
import { rows, updateFiles } from "./files.js";
import { listenForFiles, sending, stopSending } from "./intake.js";
import { Refused, call, change, close, connect, download } from "./server.js";

const POLL_MS = 200;
const tabs = $$("[role=tab]");
const [heading, reading] = [$$("#heading input"), $$("#reading input")];
const values = (inputs) => Object.fromEntries(inputs.map((input) => [input.name, input.value]));
let latest = { revision: -1 }, polling = false, isStale = false, shownTab;

function showTab(tab) {
  shownTab = sessionStorage.tab = tab.getAttribute("aria-controls");
  for (const each of tabs) {
    each.ariaSelected = each === tab;
    each.tabIndex = each === tab ? 0 : -1;
    $(`#${each.getAttribute("aria-controls")}`).hidden = each !== tab;
  }
}

/** Show what is going on, and return whether anything is. */
function showActivity({ preparation, names, has_material: hasMaterial }) {
  const among = (...states) => names.filter((name) => states.includes(rows.get(name).item.state)).length;
  const [left, stopped, done] = [among("waiting", "working"), among("stopped"), among("done")];
  const isPreparing = ["waiting", "working"].includes(preparation.state);
  const [text, share] =
    sending.total ? [`Adding files: ${sending.done} of ${sending.total}`, sending.done / sending.total]
    : isPreparing ? [preparation.step || "Getting ready", preparation.share]
    : left ? [`Examining: ${done} of ${count(done + left, "file")} done`, done / (done + left)]
    : stopped ? [`Stopped with ${count(stopped, "file")} not examined`]
    : preparation.state === "stopped" ? ["Stopped before the references and the catalogue were ready"]
    : [""];
  const isBusy = Boolean(sending.total || isPreparing || left);
  $("#activity").hidden = !text || !(sending.total || names.length || hasMaterial);
  $("#status").textContent = text;
  $("#stop").hidden = $("#progress").hidden = !isBusy;
  $("#resume").hidden = isBusy;
  share ? ($("#progress").value = share) : $("#progress").removeAttribute("value");
  return isBusy;
}

function show(update) {
  const { material, folder, problem } = update;
  if (problem && problem !== latest.problem) notify(problem, { fault: true });
  updateFiles(update);
  if (material) {
    updateDevices(material);
    updateCameras(material);
    for (const input of reading) if (input !== document.activeElement) input.value = material.reading[input.name] ?? "";
    $("#scope").innerHTML = material.not_sought;
    $("#validation").innerHTML = Object.values(material.validation).join("");
    $("#no-scope").hidden = Boolean(material.not_sought);
    $("#tab-devices").classList.toggle("fault", Boolean($("#device-notes .fault")));
    $("#tab-cameras").classList.toggle("fault", Boolean($("#camera-notes .fault")));
  }
  for (const input of heading) if (input !== document.activeElement) input.value = update.heading[input.name];
  const name = update.heading.name || folder?.split(/[/\\]/).pop();
  $("#case-title").textContent = `${name || "New case"}${update.unsaved ? " (not saved)" : ""}`;
  document.title = name ? `${name} – earmark` : "earmark";
  $("#where").textContent = folder
    ? `Saving adds to ${folder}, and never deletes or changes a file of evidence there.`
    : "Saving downloads the case as a zipped folder. earmark's own copies are removed when it stops.";
  $("#report").disabled = rows.size === 0;
  latest = update;
  return showActivity(update);
}

async function poll() {
  isStale = true;
  if (polling) return;
  polling = true;
  try {
    while (isStale) {
      isStale = false;
      isStale = show(await call("update", latest.revision)) || isStale;
      if (isStale) await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
  } finally {
    polling = false;
  }
}

async function whileBusy(button, work) {
  button.disabled = true;
  await work().finally(() => (button.disabled = false));
}

function dropInto() {
  if (shownTab === "cameras") return { name: hasCatalog() ? "cameras" : "catalog" };
  if (shownTab === "devices") {
    const folders = typedFolders();
    return folders.length ? { name: "device", folders } : { name: "references" };
  }
  showTab($("#tab-files"));
  return { name: "questioned" };
}

for (const [at, tab] of tabs.entries()) {
  tab.onclick = () => showTab(tab);
  tab.onkeydown = ({ key }) => {
    const next = { ArrowRight: tabs[(at + 1) % tabs.length], ArrowLeft: tabs.at(at - 1) }[key];
    next?.click();
    next?.focus();
  };
}
for (const each of $$("[data-download]")) each.onclick = () => whileBusy(each, () => download(each.dataset.download));
$("#heading").oninput = () => change("describe", values(heading));
$("#reading").onchange = () => change("read-as", { ...values(reading), channel: Number(values(reading).channel) || null });
$("#show-scope").onclick = () => showTab($("#tab-case"));
$("#resume").onclick = () => change("resume");
$("#stop").onclick = () => {
  stopSending();
  change("stop");
};
$("#save").onclick = () =>
  whileBusy($("#save"), async () => {
    await (latest.folder ? change("save") : download("case.zip").then(poll));
    if (latest.folder) notify(`Saved in ${latest.folder}.`);
  });
$("#clear").onclick = async () => {
  if (latest.unsaved && !confirm("Discard this case? It has not been saved.")) return;
  stopSending();
  await close();
  sessionStorage.tab = "files";
  location.reload();
};
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refused) event.preventDefault();
  notify(sentence(event.reason.message), { fault: true });
});

showTab($(`#tab-${sessionStorage.tab ?? "files"}`));
$("main").inert = true;
const isDuplicate = await connect().catch((error) => {
  notify(sentence(error.message), { fault: true });
  throw error;
});
if (isDuplicate) notify("The case is open in another tab, so this one has a case of its own.");
$("main").inert = false;
listenForFiles(dropInto);
addEventListener("changed", poll);
poll();
