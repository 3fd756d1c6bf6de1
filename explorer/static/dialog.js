// Follows markup.js. Shows the HTML in a modal dialog while there is any, and saves the files that the server sends.
export default {
  render({model, el}) {
    const dialog = el.appendChild(document.createElement("dialog"))
    render({model, el: dialog})
    const follow = () => {
      if (model.html && !dialog.open && dialog.isConnected) dialog.showModal()
      if (!model.html) dialog.close()
    }
    dialog.addEventListener("close", () => model.html && model.send_msg("closed"))
    dialog.addEventListener("click", ({target}) => {
      if (target.closest(".close")) dialog.close()
      if (!target.matches(".copy")) return
      dialog.querySelector("textarea").select()
      // Unlike navigator.clipboard, this works on a server that is reached over plain HTTP.
      if (document.execCommand("copy")) target.textContent = "Copied"
    })
    // The page's keys must not act behind the dialog. Enter would press a button twice: as a key, and as a click.
    const shield = (event) => dialog.open && event.stopPropagation()
    addEventListener("keydown", shield, true)
    model.on("remove", () => removeEventListener("keydown", shield, true))
    model.on("html", follow)
    model.on("msg:custom", ({name, content}) => {
      const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (each) => each.charCodeAt(0))]))
      Object.assign(document.createElement("a"), {href, download: name}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60_000)
    })
  },
}
