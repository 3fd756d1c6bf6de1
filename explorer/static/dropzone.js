// Sends dropped files and folders to the app in pieces. Each message waits until the last was acknowledged, so small
// files share one.
const PIECE = 2_000_000, MOST_PIECES = 200

export function render({model, el}) {
  el.innerHTML = `<label class="drop"><input type="file" multiple><b></b> <span></span></label>`
  const [zone, input, title, status] = ["label", "input", "b", "span"].map((tag) => el.querySelector(tag))
  const show = () => { status.textContent = model.status; title.textContent = input.ariaLabel = model.title }
  let acknowledge, queue = Promise.resolve()
  const send = (message) => new Promise((resolve) => { acknowledge = resolve; model.send_msg(message) })

  async function upload(files) {
    for (const batch of batches(files)) {
      status.textContent = `reading ${batch.at(-1).number} of ${files.length}…`
      const read = async ({name, offset, size, blob}) => ({name, offset, size, data: await base64(blob)})
      if (!await send({pieces: await Promise.all(batch.map(read))})) return
    }
  }
  const failed = (error) => `The browser could not read a file (${error?.message ?? "it may have been moved"}).`
  const enqueue = (files) => {
    queue = queue.then(async () => upload(await files)).catch(failed).then((failure) => send({done: true, failure: failure ?? ""})).then(show)
  }

  model.on("msg:custom", (accepted) => acknowledge?.(accepted.ok))
  model.on("status", show)
  model.on("title", show)
  input.onchange = () => { enqueue([...input.files].map((file) => [file.name, file])); input.value = "" }
  zone.ondragover = (event) => { event.preventDefault(); zone.classList.add("over") }
  zone.ondragleave = () => zone.classList.remove("over")
  zone.ondrop = (event) => {
    event.preventDefault()
    zone.classList.remove("over")
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file")
    enqueue(Promise.all(items.map((item) => {
      const entry = item.webkitGetAsEntry(), file = item.getAsFile()
      return entry ? walk(entry) : [[file.name, file]]
    })).then((lists) => lists.flat()))
  }
  show()
}

function* batches(files) {
  let batch = [], bytes = 0
  for (const [index, [name, file]] of files.entries()) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += PIECE) {
      const blob = file.slice(offset, offset + PIECE)
      if (bytes + blob.size > PIECE || batch.length === MOST_PIECES) {
        yield batch
        batch = [], bytes = 0
      }
      batch.push({number: index + 1, name, offset, size: file.size, blob})
      bytes += blob.size
    }
  }
  if (batch.length) yield batch
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((ok, fail) => entry.file(ok, fail))]]
  const reader = entry.createReader(), found = []
  for (let batch; (batch = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length;) {
    for (const child of batch) found.push(...await walk(child))
  }
  return found
}

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {onerror: reject})
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "")
    reader.readAsDataURL(blob)
  })
}
