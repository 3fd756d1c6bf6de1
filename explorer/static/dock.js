// Floats the control beside it at the foot of the window while its place is out of sight, and its page is not.
export function render({model, el}) {
  model.on("after_render", () => requestAnimationFrame(() => {
    const [place, card, page] = ["dock-place", "card", "page"].map((name) => around(el, name))
    if (!page) return
    const control = place.shadowRoot.querySelector(".docks"), seen = new Map([[place, true]])
    const follow = () => {
      const covered = page.enlarged && page.enlarged !== card
      const away = !seen.get(place) && seen.get(page) && document.body.dataset.explorer
      const docked = place.checkVisibility() && Boolean(covered || away)
      if (docked === control.matches(":popover-open") && !covered) return
      control.popover = null  // Shown afresh, it lies over a card that was enlarged since.
      if (docked) Object.assign(control, {popover: "manual"}).showPopover()
    }
    const observer = new IntersectionObserver((entries) => {
      for (const entry of entries) seen.set(entry.target, entry.isIntersecting)
      follow()
    }, {rootMargin: "-70px 0px 0px"})  // The sticky toolbar hides the top of the window.
    for (const each of [place, page]) observer.observe(each)
    addEventListener("explorer-enlarged", follow)
    model.on("remove", () => { observer.disconnect(); removeEventListener("explorer-enlarged", follow) })
  }))
}
