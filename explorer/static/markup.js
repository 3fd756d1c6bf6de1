// Shows HTML that the server has already escaped, and reports which [data-key] was activated.
export function render({model, el}) {
  const show = () => {
    const root = el.getRootNode()
    const focused = root.activeElement?.dataset?.key
    const scrolled = el.querySelector(".follows .scroll")?.scrollTop
    el.innerHTML = model.html
    follow(el.querySelector(".follows .scroll"), scrolled)
    if (focused) el.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({preventScroll: true})
  }
  const activate = (event) => {
    const target = event.target.closest("[data-key]")
    if (!target) return
    event.preventDefault()
    if (target.dataset.key === ":theme") switchTheme()
    else if (target.dataset.key.startsWith(":mend ")) dispatchEvent(new CustomEvent("explorer-mend", {detail: target.dataset.key.slice(6)}))
    else model.send_msg((event.shiftKey && target.dataset.shiftKey) || target.dataset.key)
  }
  el.addEventListener("click", activate)
  el.addEventListener("keydown", (event) => { if (event.key === "Enter") activate(event) })
  model.on("html", show)
  show()
}

// A list that is drawn again stays where it was, unless its chosen row has left the view.
function follow(list, scrolled = 0) {
  if (!list) return
  const row = list.querySelector("tr.chosen")
  const [least, most] = row ? [row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop - row.offsetHeight] : [0, Infinity]
  list.scrollTop = Math.min(Math.max(scrolled, least), most)
}

function switchTheme() {
  const style = document.documentElement.style
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches
  style.colorScheme = localStorage["explorer-theme"] = dark ? "light" : "dark"
}
