// Shows HTML that the server has already escaped, and reports which [data-key] was activated.
export function render({model, el}) {
  const show = () => {
    const root = el.getRootNode()
    const focused = root.activeElement?.dataset?.key
    el.innerHTML = model.html
    if (focused) el.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({preventScroll: true})
  }
  const activate = (event) => {
    const target = event.target.closest("[data-key]")
    if (!target) return
    event.preventDefault()
    if (target.dataset.key === ":theme") switchTheme()
    else model.send_msg((event.shiftKey && target.dataset.shiftKey) || target.dataset.key)
  }
  el.addEventListener("click", activate)
  el.addEventListener("keydown", (event) => { if (event.key === "Enter") activate(event) })
  model.on("html", show)
  show()
}

function switchTheme() {
  const style = document.documentElement.style
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  style.colorScheme = localStorage["explorer-theme"] = dark ? "light" : "dark"
}
