// A lesson that the server drives. A control's moves wait until it has answered, so that no queue builds up.
export function render({model, el}) {
  let unanswered = 0, held = null
  const send = (message) => { unanswered++; model.send_msg(message) }
  const release = () => { if (held) send(held); held = null }
  const report = (...message) => {
    const name = (each) => `${each}`.split(":")[0]
    if (held && name(held) !== name(message)) release()
    if (message[0] === "control" && unanswered) held = message
    else send(message)
  }
  const show = lessonView(el, report, {isAlone: Boolean(document.body.dataset.explorer), isBusy: () => unanswered > 0})
  const update = () => model.shown.frame && show(model.shown)
  model.on("msg:custom", () => { if (!--unanswered) release() })
  model.on("shown", update)
  update()
}
