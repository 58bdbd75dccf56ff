// The only HTML put into the page comes from the server's escaping templates.
const $ = (id) => document.getElementById(id);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const SYSTEM_FILE = /^(\._.*|\.DS_Store|Thumbs\.db|desktop\.ini)$/i;
const VERSIONS = { original: "As received", restored: "With the shift undone" };

let base;
let queue = Promise.resolve();
let references = [];

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("earmark has stopped. Start it again and reload this page.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function act(action, value) {
  return (await request(`${base}/${action}`, { method: "POST", body: JSON.stringify(value) })).json();
}

async function upload(file) {
  const name = encodeURIComponent(file.webkitRelativePath || file.name);
  return (await request(`${base}/upload?name=${name}`, { method: "POST", body: file })).json();
}

function report(problem) {
  $("problem").append(`${problem}\n`);
  $("problem").hidden = false;
}

function clearProblems() {
  $("problem").replaceChildren();
  $("problem").hidden = true;
}

// Jobs run one after another. An item that fails is reported, and the rest go on.
function inTurn(label, items, work) {
  queue = queue.then(async () => {
    $("working").hidden = false;
    for (const [done, item] of items.entries()) {
      const many = items.length > 1;
      $("status").textContent = many ? `${label} ${done + 1} of ${items.length}…` : `${label}…`;
      if (many) Object.assign($("progress"), { max: items.length, value: done });
      else $("progress").removeAttribute("value");
      await work(item).catch((error) => report(item?.name ? `${item.name}: ${error.message}` : error.message));
    }
    $("working").hidden = true;
  });
}

const once = (label, work) => inTurn(label, [null], work);

function showRecording({ file, html, audio }) {
  const card = $(`file-${file}`) ?? $("findings").appendChild(element("article", { id: `file-${file}` }));
  card.innerHTML = html;
  const players = audio.map((version) =>
    element("label", {}, VERSIONS[version],
      element("audio", { controls: true, preload: "none", src: `${base}/audio/${file}/${version}` })));
  card.querySelector("h3").after(element("div", { className: "players" }, ...players));
}

function show(place, shown) {
  if (shown.file) return showRecording(shown);
  $(place).innerHTML = shown.html;
  if (place === "library") $("save-library").hidden = false;
  if (place === "catalog") $("camera-inputs").disabled = false;
}

function examine(files) {
  inTurn("Examining", files, async (file) => showRecording(await act("examine", await upload(file))));
}

function useLibrary(shown) {
  show("library", shown);
  const earlier = [...$("findings").children].map((card) => card.id.replace("file-", ""));
  inTurn("Comparing", earlier, async (file) => showRecording(await act("examine", file)));
}

function listReferences() {
  const devices = [...new Set(references.map((each) => each.device))].sort();
  $("waiting").replaceChildren(...devices.map((device) => {
    const count = references.filter((each) => each.device === device).length;
    const onclick = () => {
      references = references.filter((each) => each.device !== device);
      listReferences();
      $("device").focus();
    };
    return element("li", {}, `${device}: ${count} ${count === 1 ? "file" : "files"}`,
      element("button", { onclick, ariaLabel: `Remove ${device}` }, "Remove"));
  }));
  $("enroll").disabled = devices.length < 2;
}

function addReferences(files, labelsOf) {
  inTurn("Adding", files, async (file) => {
    const labels = labelsOf(file);
    references.push({ ...labels, file: await upload(file) });
    listReferences();
  });
}

function labelsFromFolder(file) {
  const [, device, ...rest] = file.webkitRelativePath.split("/");
  if (!rest.length) throw new Error("skipped, as it is not in a device's folder");
  return { device, session: rest.length > 1 ? rest[0] : "" };
}

// One search is under way at a time, and the last one is always of the latest text.
let searching = false;
async function search() {
  if (searching) return;
  searching = true;
  try {
    for (let asked; asked !== $("known").value; ) {
      asked = sessionStorage.known = $("known").value;
      show("camera", await act("camera-text", asked));
    }
  } catch (error) {
    report(error.message);
  }
  searching = false;
}

function loadCatalog(file) {
  once("Reading the catalogue", async () => {
    show("catalog", await act("catalog", file && (await upload(file))));
    $("known").focus();
    await search();
  });
}

function download(path, name) {
  once(`Writing ${name}`, async () => {
    const href = URL.createObjectURL(await (await request(`${base}/${path}`)).blob());
    element("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  });
}

function onFiles(id, use) {
  $(id).addEventListener("change", ({ target }) => {
    const files = [...target.files].filter((file) => !SYSTEM_FILE.test(file.name));
    target.value = "";
    clearProblems();
    if (files.length) use(files);
  });
}

function onClick(id, use) {
  $(id).addEventListener("click", () => {
    clearProblems();
    use();
  });
}

onFiles("recordings", examine);
onFiles("reference-folder", (files) => addReferences(files, labelsFromFolder));
onFiles("references", (files) => {
  const labels = { device: $("device").value.trim(), session: $("session").value };
  if (labels.device) addReferences(files, () => labels);
  else report("Type the device's name first, then add its recordings.");
  $("device").select();
});
onFiles("library-file", ([file]) =>
  once("Opening the library", async () => useLibrary(await act("library", await upload(file)))));
onFiles("catalog-file", ([file]) => loadCatalog(file));
onFiles("camera-file", (files) =>
  inTurn("Identifying", files, async (file) => show("camera-files", await act("camera-file", await upload(file)))));
onClick("enroll", () => once("Enrolling and validating", async () => useLibrary(await act("enroll", references))));
onClick("demo-catalog", () => loadCatalog(null));
onClick("save-library", () => download("saved-library", "devices.earmark"));
onClick("report", () => download("report", "report.html"));
onClick("clear", () => {
  if (!confirm("Remove every file and finding from this page?")) return;
  once("Removing", async () => {
    await fetch(base, { method: "DELETE" });
    sessionStorage.clear();
    location.reload();
  });
});
$("known").addEventListener("input", search);

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") examine([...event.dataTransfer.files]);
  });
}

once("Starting", async () => {
  const earlier = sessionStorage.token && (await fetch(`/tab/${sessionStorage.token}`));
  if (!earlier?.ok) {
    sessionStorage.clear();
    sessionStorage.token = await (await request("/tab", { method: "POST" })).json();
  }
  base = `/tab/${sessionStorage.token}`;
  $("known").value = sessionStorage.known ?? "";
  for (const [place, shown] of Object.entries(earlier?.ok ? await earlier.json() : {})) show(place, shown);
});
