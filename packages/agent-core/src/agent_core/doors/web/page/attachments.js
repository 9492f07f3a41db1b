// Images for the next message: chosen, pasted or dropped.
import { assistant } from "./assistant.js";
import { $, announce, h, icon, notify } from "./dom.js";

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const { attachments: most, attachment_bytes: largest } = assistant.limits;
const megabytes = (bytes) => `${Number((bytes / 1e6).toPrecision(3))} MB`;
const LIMITS = `PNG, JPEG, GIF or WebP; up to ${most} images and ${megabytes(largest)} a message`;

export let attached = [];

export function setAttached(images) {
  attached = images;
  $("attached").replaceChildren(...attached.map(thumbnail));
}

function thumbnail(image) {
  function onclick() {
    setAttached(attached.filter((other) => other !== image));
    $("message").focus();
  }
  const remove = h("button", { type: "button", ariaLabel: `Remove ${image.name}`, onclick }, icon("close"));
  return h("li", {}, h("img", { src: image.uri, alt: image.name }), remove);
}

function read(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: reject });
    reader.readAsDataURL(file);
  });
}

/** Attach a file, or return what is wrong with it. */
async function attach(file) {
  if (!TYPES.includes(file.type)) return "is not an image of a kind that can be sent";
  if (attached.length >= most) return "is one image too many";
  if (attached.reduce((bytes, { uri }) => bytes + uri.length * 0.75, file.size) > largest) return "is too large";
  try {
    const uri = await read(file);
    await h("img", { src: uri }).decode();
    setAttached([...attached, { uri, media_type: file.type, name: file.name }]);
    announce(`Attached ${file.name}.`);
  } catch {
    return "cannot be read as an image";
  }
}

async function attachAll(files) {
  const problems = [];
  for (const file of [...files]) {
    const problem = await attach(file);
    if (problem) problems.push(`${file.name} ${problem}.`);
  }
  notify(problems.length ? `${problems.slice(0, 3).join(" ")} You can attach ${LIMITS}.` : "");
}

$("attach").title = `Attach images: ${LIMITS}`;
$("attach").onclick = () => $("files").click();
$("files").accept = TYPES.join();
$("files").onchange = () => attachAll($("files").files).then(() => ($("files").value = ""));
$("message").onpaste = (event) => {
  // A spreadsheet offers its cells both as text and as a picture, and the text is what is meant.
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attachAll(files);
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("composer").classList.toggle("receiving", type === "dragover");
    if (type === "drop") attachAll(event.dataTransfer.files);
  });
}
