// The forms that submit a batch: the chosen files, and each fault shown at its file or its field.
"use strict";

const FAULTS_SHOWN_PER_FILE = 5;
const upload = document.getElementById("upload");
let files = [];
// A form keeps its key until it succeeds or is changed. After a lost answer or a 503 the batch may
// exist, and trying again must not make a second one.
const keys = new Map();

function make(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function showSize(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

function fileRow(file) {
  const row = make("li", "", "");
  const remove = make("button", "quiet", "Remove");
  remove.type = "button";
  remove.ariaLabel = `Remove ${file.name}`;
  remove.onclick = () => {
    files = files.filter((other) => other !== file);
    keys.delete(upload);
    row.remove();
    if (!upload.querySelector(".fault")) upload.querySelector(".faults").textContent = "";
    labelUpload().focus();
  };
  row.append(make("span", "", file.name), make("small", "", showSize(file.size)), remove);
  return row;
}

function labelUpload() {
  const button = upload.querySelector("button.full");
  const count = files.length.toLocaleString();
  button.textContent = `Submit ${files.length > 1 ? `${count} files` : files.length ? "1 file" : "the files"}`;
  if (files.length) button.classList.add("primary");
  return button;
}

// A file that is chosen again replaces its earlier self: it has probably just been mended.
function addFiles(added) {
  const names = new Set(added.map((file) => file.name));
  const replaced = files.filter((file) => names.has(file.name)).map((file) => file.name);
  if (replaced.length) toast(`Replaced the earlier ${replaced.join(", ")}. To submit both, rename one.`);
  files = [...files.filter((file) => !names.has(file.name)), ...added];
  keys.delete(upload);
  upload.querySelector(".files").replaceChildren(...files.map(fileRow));
  clearFaults(upload);
  labelUpload();
}

// As on the command line: a value is JSON if it reads as JSON, and otherwise text.
function paramsAsJson(lines) {
  const entries = lines.split("\n").filter((line) => line.trim()).map((line) => {
    const [, name, text] = /^\s*(.*?)\s*(?:=\s*(.*?)\s*)?$/.exec(line);
    if (text === undefined) throw new Error(`write name=value, not '${line}'`);
    let value = /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
    try {
      JSON.parse(value);
    } catch {
      value = JSON.stringify(text);
    }
    return `${JSON.stringify(name)}: ${value}`;
  });
  return `{${entries.join(", ")}}`;
}

function clearFaults(form) {
  form.querySelectorAll(".fault").forEach((fault) => fault.remove());
  form.querySelectorAll("[aria-invalid]").forEach((field) => (field.ariaInvalid = null));
  form.querySelector(".faults")?.replaceChildren();
}

function showFaults(form, { error, faults, unlisted }) {
  const box = form.querySelector(".faults");
  if (!box) return toast(sentence(error));
  const loose = faults.length ? [] : [sentence(error)];
  const byRow = new Map();
  for (const { field, file, place, cause, advised_field } of faults) {
    const row = form.querySelector(".files")?.children[files.findIndex((f) => f.name === file)];
    const input = field && form.querySelector(`.field [name="${CSS.escape(field)}"]`);
    const text = [place, cause].filter(Boolean).join(": ") + pointTo(form.elements[advised_field]);
    if (row) byRow.set(row, [...(byRow.get(row) ?? []), text]);
    else if (input) markField(input, text);
    else loose.push(file ? `${file}: ${text}` : sentence(text));
  }
  for (const [row, texts] of byRow) {
    const lines = texts.map((text) => make("p", "fault", sentence(text)));
    row.append(...lines.splice(0, FAULTS_SHOWN_PER_FILE));
    if (!lines.length) continue;
    const rest = make("details", "fault", "");
    rest.append(make("summary", "", `Show ${lines.length.toLocaleString()} more`), ...lines);
    row.append(rest);
  }
  if (unlisted) loose.push(`Another ${unlisted.toLocaleString()} faults will be listed once these are mended.`);
  if (byRow.size) {
    const names = [...byRow.keys()].map((row) => row.firstChild.textContent);
    const which = names.length > 3 ? `${names.length} files` : names.join(", ");
    loose.unshift(`Nothing was submitted. Mend or remove ${which}, and submit again.`);
  }
  box.textContent = loose.join("\n");
  form.querySelector(".files .fault")?.parentElement.scrollIntoView({ block: "nearest" });
  form.querySelector("[aria-invalid]")?.focus();
}

// Brings the field that a fault's advice is about into view, and gives the words that lead to it.
function pointTo(input) {
  input?.closest("details")?.setAttribute("open", "");
  return input?.labels?.length ? ` under “${input.labels[0].textContent}”` : "";
}

function markField(input, text) {
  const fault = make("p", "fault", sentence(text));
  fault.id = `${input.id}-fault`;
  input.after(fault);
  input.ariaInvalid = "true";
  input.setAttribute("aria-describedby", fault.id);
  input.closest("details")?.setAttribute("open", "");
}

// A browser refuses to send a file that has changed since it was chosen, and does not say why.
async function changedFiles() {
  const reads = await Promise.allSettled(files.map((file) => file.slice(0, 1).arrayBuffer()));
  const cause = "it has changed since you chose it, or is a folder: choose the file again";
  return files.filter((_, at) => reads[at].reason).map((file) => ({ file: file.name, cause }));
}

async function send(form) {
  const body = new FormData(form);
  body.set("timezone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  if (form === upload) {
    const faults = await changedFiles();
    if (files.reduce((sum, file) => sum + file.size, 0) > form.dataset.limit) {
      faults.push({ cause: `together the files are larger than the limit of ${showSize(form.dataset.limit)}` });
    }
    try {
      body.set("params", paramsAsJson(body.get("params")));
    } catch (error) {
      faults.push({ field: "params", cause: error.message });
    }
    if (faults.length) return { error: "", faults };
    body.delete("files");
    files.forEach((file) => body.append("files", file));
  }
  if (!keys.has(form)) keys.set(form, `page:${crypto.getRandomValues(new Uint32Array(4)).join("-")}`);
  return post(form.dataset.submit, { body, headers: { "Idempotency-Key": keys.get(form) } });
}

for (const form of document.querySelectorAll("form[data-submit]")) {
  form.addEventListener("input", () => keys.delete(form));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button:not([type])");
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    clearFaults(form);
    const answer = await send(form);
    button.ariaDisabled = null;
    if (answer.faults) return showFaults(form, answer);
    keys.delete(form);
    if (answer.warnings) sessionStorage.setItem("warnings", answer.warnings.join(" "));
    location.assign(answer.jobs.length === 1 ? `/jobs/${answer.jobs[0].id}` : `/batches/${answer.id}`);
  });
}

// What the server said of a new batch shows on the page that follows, outside the part that is redrawn.
if (sessionStorage.getItem("warnings")) {
  const holder = make("div", "wrap warnings", "");
  holder.append(make("p", "notice warning", sessionStorage.getItem("warnings")));
  document.getElementById("main").before(holder);
  sessionStorage.removeItem("warnings");
}

if (upload) {
  upload.elements.files.addEventListener("change", ({ target }) => {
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
}
