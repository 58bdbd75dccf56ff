// From dropped or chosen files to their places in the case.

import { $$, count, notify } from "./dom.js";
import { upload } from "./server.js";

const CASE_FOLDERS = /^(questioned|references|cameras)$/i;
const CASE_FILES = /^(references\.csv|case\.json)$/i;
const SYSTEM_FILES = /^(\._.*|\.ds_store|thumbs\.db|desktop\.ini|__macosx)$/i;
const SESSIONS = /^(session|sitting|take|day|scene|room)|^[\d\W_]+$/i;
const AT_ONCE = 4;

export const sending = { done: 0, total: 0 };
let stopping = new AbortController();
let queue = Promise.resolve();

export function stopSending() {
  stopping.abort();
  stopping = new AbortController();
}

/** Each of `found` is `{parts, file}`. Returns them with their names in the case. */
function placed(found, into, folders) {
  const depth = [0, 1].find((at) => found.some(({ parts }) => parts.length > at + 1 && CASE_FOLDERS.test(parts[at])));
  const isCase = found.some(({ parts }) => parts.length > depth + 1 && /^questioned$/i.test(parts[depth]));
  const hasCatalog = found.some(({ parts }) => /^cameras\/catalog[./]/i.test(parts.slice(depth).join("/")));
  if (isCase || hasCatalog) {
    const belongs = (parts) => (parts.length > 1 ? CASE_FOLDERS : CASE_FILES).test(parts[0]);
    const named = found.map(({ parts, file }) => ({ parts: parts.slice(depth), file }));
    const others = named.filter(({ parts }) => !belongs(parts) && parts[0] !== "results").length;
    if (others) notify(`Not added: ${count(others, "file")} outside questioned, references and cameras.`);
    return named.filter(({ parts }) => belongs(parts));
  }
  const tops = new Set(found.map(({ parts }) => parts[0]));
  const holdsDevices = tops.size === 1 && found.some(({ parts }) => parts.length > 2 && !SESSIONS.test(parts[1]));
  const isTable = found.length === 1 && /\.(csv|tsv|xlsx?|ods|json|ya?ml)$/i.test(found[0].file.name);
  const place = {
    questioned: (parts) => ["questioned", ...parts],
    cameras: (parts) => ["cameras", ...parts],
    device: (parts) => ["references", ...folders, ...parts],
    references: (parts) => ["references", ...parts.slice(holdsDevices ? 1 : 0)],
    catalog: (parts) => ["cameras", ...(isTable ? [`catalog.${parts.at(-1).split(".").pop()}`] : ["catalog", ...parts])],
  }[into];
  return found.map(({ parts, file }) => ({ parts: place(parts), file }));
}

/** Send files, each named by its `parts`, after any that are already on their way. */
export function send(named) {
  const { signal } = stopping;
  const faults = [];
  const drain = async (waiting) => {
    for (const { parts, file } of waiting) {
      const zipped = parts.length === 2 && parts[0] === "questioned" && /\.zip$/i.test(file.name);
      await upload(zipped ? file.name : parts.join("/"), file, { zipped, signal }).catch((error) => {
        const reason = signal.aborted ? "adding was stopped" : error.message;
        faults.push(reason.includes(file.name) ? reason : `${file.name}: ${reason}`);
      });
      sending.done += 1;
      dispatchEvent(new Event("changed"));
    }
  };
  sending.total += named.length;
  dispatchEvent(new Event("changed"));
  queue = queue.then(async () => {
    const shared = named.filter(({ parts }) => parts.length > 1).values();
    await Promise.all(Array.from({ length: AT_ONCE }, () => drain(shared)));
    // The table and the details come last, so that they apply to the folders as they were.
    await drain(named.filter(({ parts }) => parts.length === 1));
    if (sending.done === sending.total) sending.done = sending.total = 0;
    if (faults.length) notify(`${count(faults.length, "file")} could not be added. ${faults[0]}.`, { fault: true });
    dispatchEvent(new Event("changed"));
  });
}

function take(found, into, folders) {
  const wanted = found.filter(({ parts }) => !parts.some((part) => SYSTEM_FILES.test(part)));
  if (wanted.length) send(placed(wanted, into, folders));
  else notify("There are no files in that folder.");
}

/** Return what an input holds, and empty it so that the same files can be chosen again. */
export function chosen(input) {
  const found = [...input.files].map((file) => ({ parts: (file.webkitRelativePath || file.name).split("/"), file }));
  input.value = "";
  return found;
}

async function* walk(entry) {
  const call = (target, method) => new Promise((done, fail) => target[method](done, fail));
  if (entry.isFile) {
    yield { parts: entry.fullPath.split("/").slice(1), file: await call(entry, "file") };
    return;
  }
  // A reader gives a hundred entries at a time, and then none.
  for (let reader = entry.createReader(), batch; (batch = await call(reader, "readEntries")).length; ) {
    for (const child of batch) yield* walk(child);
  }
}

/** `dropInto()` says where dropped files go. */
export function listenForFiles(dropInto) {
  for (const input of $$("input[data-into]")) input.onchange = () => take(chosen(input), input.dataset.into);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    // Items can be read only until the first wait.
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const dropped = items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
    const found = [];
    for (const each of dropped) {
      if (each instanceof File) found.push({ parts: [each.name], file: each });
      else for await (const below of walk(each)) found.push(below);
    }
    const into = dropInto();
    take(found, into.name, into.folders);
  });
  addEventListener("beforeunload", (event) => sending.total && event.preventDefault());
}
