// Follows markup.js. Lets the card that holds this header fill the window.
export default {
  render({model, el}) {
    render({model, el})
    const enlarge = () => {
      const card = around(el, "card"), page = around(el, "page")
      if (!card?.isConnected || model.enlarged === card.matches(":popover-open")) return
      // A popover leaves any box that would clip it, such as a notebook's cell, and keeps its place in the page.
      card.popover = model.enlarged ? "manual" : null
      if (model.enlarged) card.showPopover()
      if (model.enlarged || page.enlarged === card) page.enlarged = model.enlarged ? card : null
      dispatchEvent(new Event("explorer-enlarged"))
    }
    const escape = (event) => { if (event.key === "Escape" && model.enlarged) model.enlarged = false }
    el.addEventListener("click", (event) => { if (event.target.closest(".enlarge")) model.enlarged = !model.enlarged })
    document.addEventListener("keydown", escape, true)
    model.on("remove", () => document.removeEventListener("keydown", escape, true))
    model.on("enlarged", enlarge)
    model.on("after_render", () => model.enlarged && requestAnimationFrame(enlarge))
  },
}
