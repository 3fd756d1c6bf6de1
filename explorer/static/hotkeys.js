// Arrow keys and letters, unless a control needs them. In a notebook the arrows apply only under the pointer, and
// letters never, as they are its own commands.
export function render({model, el}) {
  // A slider keeps the focus after a drag, but needs the arrows only if it was reached with Tab.
  let tabbed = false
  const point = () => { tabbed = false }
  const press = (event) => {
    tabbed ||= event.key === "Tab"
    const step = {ArrowLeft: -1, ArrowRight: 1}[event.key]
    const target = event.composedPath()[0]
    const typing = target.matches?.("input:not([type=checkbox]), textarea, [contenteditable=true]")
    const busy = typing || (tabbed && target.matches?.("[role=slider]"))
    const view = el.getRootNode().host.getRootNode().host
    if (event.altKey || event.ctrlKey || event.metaKey || !view?.checkVisibility()) return
    // A note is done with Enter, and the keys go back to the page.
    if (typing && event.key === "Enter" && target.getRootNode().host?.matches(".note")) setTimeout(() => target.blur())
    if (/^[a-z]$/i.test(event.key) && !typing && !event.repeat && document.body.dataset.explorer) {
      if (target.matches?.("select")) event.preventDefault()
      model.send_msg({letter: event.key.toLowerCase()})
    }
    if (!step || busy) return
    if (!document.body.dataset.explorer && !view.matches(":hover")) return
    event.preventDefault()
    event.stopPropagation()
    model.send_msg({step, shift: event.shiftKey})
  }
  const listeners = Object.entries({keydown: press, pointerdown: point})
  for (const each of listeners) document.addEventListener(...each, true)
  model.on("remove", () => listeners.forEach((each) => document.removeEventListener(...each, true)))
}
