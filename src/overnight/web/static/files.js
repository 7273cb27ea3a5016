// The files that are chosen for upload. Each has a row, which keeps its faults until it is sent again.
"use strict";

const upload = document.getElementById("upload");
const fileList = upload.querySelector(".files");
// Each has a `file`, its `row`, and a `name` that no other has.
let chosen = [];

function showSize(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

// A browser refuses to read a file that has changed since it was chosen, and does not say why.
function isReadable(file) {
  return file.slice(0, 1).arrayBuffer().then(() => true, () => false);
}

async function isSameFile(one, other) {
  if (one.size !== other.size || !(await isReadable(other))) return false;
  const [left, right] = await Promise.all([one, other].map(async (file) => new Uint8Array(await file.arrayBuffer())));
  return left.every((byte, at) => byte === right[at]);
}

// A page is not told a file's folder. So one of the same name stands for an earlier one only if
// that was marked as wrong, has changed on disk, or is the same. Otherwise both are wanted.
async function replacedBy(file, earlier) {
  const namesakes = earlier.filter((entry) => entry.file.name === file.name && chosen.includes(entry));
  for (const entry of namesakes) {
    if (!(await isReadable(entry.file)) || (await isSameFile(entry.file, file))) return entry;
  }
  return namesakes.find((entry) => entry.row.querySelector(".fault"));
}

function freeName(name, taken) {
  let free = name;
  for (let copy = 2; taken.has(free); copy++) free = name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
  return free;
}

function newEntry(file, name) {
  const entry = { file, name, row: make("li") };
  const remove = make("button", "quiet", "Remove");
  remove.type = "button";
  remove.ariaLabel = `Remove ${name}`;
  remove.onclick = () => {
    chosen = chosen.filter((other) => other !== entry);
    entry.row.remove();
    filesChanged().focus();
  };
  entry.row.append(make("span", "", name), make("small", "", showSize(file.size)), remove);
  return entry;
}

async function addFiles(files) {
  const earlier = [...chosen];
  const taken = new Set(chosen.map((entry) => entry.name));
  for (const file of files) {
    const old = taken.has(file.name) || earlier.length ? await replacedBy(file, earlier) : null;
    const entry = newEntry(file, old?.name ?? freeName(file.name, taken));
    taken.add(entry.name);
    if (old) {
      chosen[chosen.indexOf(old)] = entry;
      old.row.replaceWith(entry.row);
      toast(`Replaced the earlier ${old.name}.`);
    } else {
      chosen.push(entry);
      fileList.append(entry.row);
      if (entry.name !== file.name) toast(`Another file is named ${file.name}, so this one is ${entry.name}.`);
    }
  }
  filesChanged();
}

// Gives the button that submits them.
function filesChanged() {
  const button = upload.querySelector("button.full");
  const count = chosen.length;
  button.textContent = `Submit ${count > 1 ? `${count.toLocaleString()} files` : count ? "1 file" : "the files"}`;
  if (count) button.classList.add("primary");
  upload.querySelector(".faults").textContent = summaryOfMarks();
  upload.dispatchEvent(new Event("input", { bubbles: true }));
  return button;
}

function summaryOfMarks() {
  const names = chosen.filter((entry) => entry.row.querySelector(".fault")).map((entry) => entry.name);
  const which = names.length > 3 ? `${names.length} files` : names.join(", ");
  return which && `Nothing was submitted. See the message at ${which}, and submit again.`;
}

// What would make the browser or the server refuse the files without saying which.
async function faultsOfFiles() {
  const readable = await Promise.all(chosen.map((entry) => isReadable(entry.file)));
  const cause = "it has changed since you chose it, or is a folder: choose the file again";
  const faults = chosen.filter((_, at) => !readable[at]).map((entry) => ({ file: entry.name, cause }));
  if (chosen.reduce((sum, entry) => sum + entry.file.size, 0) > upload.dataset.limit) {
    faults.push({ cause: `together the files are larger than the limit of ${showSize(upload.dataset.limit)}` });
  }
  return faults;
}

document.getElementById("chooser").addEventListener("change", ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
});
// The whole page takes a drop. A near miss would otherwise open the file in place of the page.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    upload.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") addFiles([...event.dataTransfer.files]);
  });
}
