// Asks the kernel whether it still drives this output. Until it says so, the controls are off: they would change
// while the scores did not.
const PATIENCE_MS = 3000
const SILENT = "This view has no answer from its kernel, so it shows what was last drawn and its controls are off. "
  + "Run the cell again, or wait if the kernel is only busy."
const COPY = "This is the view as it was first drawn, so its controls are off. Run the cell again."

export function render({model, el}) {
  const notice = Object.assign(document.createElement("p"), {className: "notice", role: "status", hidden: true})
  const output = model.output ||= String(Math.random())
  let view, timer, asked = 0, tries = 0, switchedOff = []
  const controls = (host) => [...host.shadowRoot?.querySelectorAll("*") ?? []].flatMap((each) =>
    each.matches(":is(select, input, .bk-btn, .noUi-target):not([disabled])") ? [each] : controls(each))
  const switchOff = () => { for (const each of controls(view)) { each.setAttribute("disabled", ""); switchedOff.push(each) } }
  const say = (text) => {
    Object.assign(notice, {textContent: text, hidden: !text})
    if (text) switchOff()
    else for (const each of switchedOff.splice(0)) each.removeAttribute("disabled")
  }
  const ask = () => {
    if (Date.now() - asked < PATIENCE_MS || notice.textContent === COPY) return
    asked = Date.now()
    model.send_msg(output)
    timer ??= setTimeout(() => {
      timer = null
      say(SILENT)
      if (tries++ < 2) ask()  // The first question may have left before the channel was open.
    }, PATIENCE_MS)
  }
  model.on("msg:custom", (driven) => {
    clearTimeout(timer)
    timer = null
    say(driven === output ? "" : COPY)
  })
  model.on("after_render", () => requestAnimationFrame(() => {
    if (view || !(view = around(el, "root"))) return
    for (const event of ["pointerenter", "pointerdown", "focusin"]) view.addEventListener(event, ask, event !== "pointerenter")
    switchOff()
    ask()
  }))
  return notice
}
