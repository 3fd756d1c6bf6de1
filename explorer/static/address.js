// Keeps the address bar in step with the app. Another page, tab, data set, protocol or image is an entry in the history.
export function render({model}) {
  const differ = (...keys) => {
    const [old, now] = [location.search, model.query].map((query) => new URLSearchParams(query))
    const given = [...old.keys(), ...now.keys()].filter((key) => keys.includes(key.split(".")[0]))
    return given.some((key) => `${old.getAll(key)}` !== `${now.getAll(key)}`)
  }
  let unanswered = 0  // Until the app has followed Back, what it says is of the place that was left.
  const write = (replace) => {
    if (unanswered) return
    const turned = differ("page", "data", "lesson"), moved = turned || differ("gt", "pred", "protocol", "moved", "rescored", "dataset", "image", "tab")
    history[moved && replace !== true ? "pushState" : "replaceState"](null, "", `?${model.query}`)
    if (turned) scrollTo(0, 0)
  }
  model.on("query", write)
  model.on("msg:custom", () => { unanswered--; write(true) })
  addEventListener("popstate", () => { unanswered++; model.send_msg(location.search) })
  write(true)
  document.getElementById("starting")?.remove()
  window.Bokeh.documents[0]?.on_event("connection_lost", () => document.getElementById("lost").hidden = false)
}
