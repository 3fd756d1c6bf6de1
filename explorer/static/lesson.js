// One screen of a lesson, in the app or in the offline file. It shows HTML that the library made, and computes nothing.
// `report` gets [what, value]: lesson, step, control ("name:value"), answer, questions or search.
// The function returned takes {frame, scene, conclusion, values, answer, questions}.
function lessonView(el, report, {isAlone, isBusy = () => false}) {
  el.innerHTML = `<div class="course lesson"></div>`
  const root = el.firstChild, one = (selector) => root.querySelector(selector), all = (selector) => root.querySelectorAll(selector)
  const stopsOf = (slider) => JSON.parse(slider.dataset.stops)
  const label = (slider) => { slider.ariaValueText = slider.parentNode.querySelector("output").textContent = stopsOf(slider)[slider.value][1] }
  const move = (slider) => { label(slider); report("control", `${slider.name}:${stopsOf(slider)[slider.value][0]}`) }
  let shown = {}, drag = null

  root.addEventListener("click", (event) => {
    const key = event.target.closest("[data-key]")?.dataset.key
    if (key) report(...key.split("="))
  })
  root.addEventListener("keydown", (event) => { if (event.key === "Enter" && event.target.matches("a")) event.target.click() })
  root.addEventListener("input", (event) => move(event.target))

  // The picture under the pointer is replaced as it moves, so the drag belongs to the root.
  const follow = ({clientX, clientY}) => {
    const {slider, rows, columns, box} = drag, scale = Math.min(box.width / columns, box.height / rows)
    const row = (clientY - box.top - box.height / 2) / scale + rows / 2, column = (clientX - box.left - box.width / 2) / scale + columns / 2
    const distances = stopsOf(slider).map(([text]) => text.split("x")).map(([r, c]) => Math.hypot(r - row, c - column))
    const nearest = distances.indexOf(Math.min(...distances))
    if (nearest !== slider.valueAsNumber) { slider.value = nearest; move(slider) }
  }
  root.addEventListener("pointerdown", (event) => {
    const plate = event.target.closest("[data-drags]")
    if (!plate || event.button) return
    const [name, rows, columns] = plate.dataset.drags.split(" ")
    drag = {slider: one(`[name=${name}]`), rows, columns, box: plate.getBoundingClientRect()}
    root.setPointerCapture(event.pointerId)
    follow(event)
  })
  root.addEventListener("pointermove", (event) => drag && follow(event))
  // A slider that was dragged gives the arrow keys back to the pages.
  for (const end of ["pointerup", "pointercancel"]) root.addEventListener(end, (event) => { drag = null; event.target.blur?.() })

  // In a notebook, the keys apply only under the pointer.
  addEventListener("keydown", (event) => {
    const target = event.composedPath()[0], step = {ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1}[event.key]
    const isTyping = target.matches?.("input, textarea, select, [contenteditable=true], [role=slider]") && (step || target.type !== "range")
    if (isTyping || event.altKey || event.ctrlKey || event.metaKey || !root.offsetWidth || !(isAlone || root.matches(":hover"))) return
    if (step) report("step", step)
    else if (event.key.toLowerCase() === "r" && one(".asking") && shown.questions) report("answer", shown.answer ? "" : "0")
    else return
    event.preventDefault()
    event.stopPropagation()
  }, true)

  // Pictures give way until the takeaway is on the first screen. They grow again only with the window or the next screen.
  const fit = () => {
    const tallest = Math.max(0, ...[...all(".plate, .axes")].map((each) => each.offsetHeight)), box = root.getBoundingClientRect()
    const excess = (isAlone ? box.bottom + scrollY + 12 : box.height + 160) - innerHeight
    if (excess > 0 && tallest > 120 && box.width > 700) root.style.setProperty("--plate", `${Math.max(120, tallest - excess)}px`)
  }
  const refit = () => { root.style.removeProperty("--plate"); fit() }
  addEventListener("resize", refit)
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(root)

  return (next) => {
    const isNew = next.frame !== shown.frame, isAnswered = !isNew && next.answer && !shown.answer
    if (isNew) root.innerHTML = next.frame
    if (isNew || next.scene !== shown.scene) one(".scene").innerHTML = next.scene
    if (isNew || next.conclusion !== shown.conclusion) one(".conclusion").innerHTML = next.conclusion
    shown = next
    root.classList.toggle("unanswered", Boolean(next.questions && !next.answer && one(".asking")))
    root.classList.toggle("asks-first", next.questions)
    root.classList.toggle("bare", !next.scene)
    one(".asks").ariaPressed = next.questions
    for (const verdict of all("[data-answer]")) verdict.hidden = !next.questions || verdict.dataset.answer !== next.answer
    for (const button of all(".segments button")) {
      const [name, value] = button.dataset.key.split("=")[1].split(":")
      button.ariaPressed = next.values[name] === value
    }
    for (const slider of isNew || !isBusy() ? all("input") : []) {
      slider.value = stopsOf(slider).findIndex(([text]) => text === next.values[slider.name])
      label(slider)
    }
    if (isNew) for (const tab of all("[aria-current]")) tab.parentNode.scrollLeft = tab.offsetLeft - tab.parentNode.offsetWidth / 3
    if (isNew) refit()
    else fit()
    if (isAnswered) one(".told").scrollIntoView({block: "nearest"})  // On a phone, it may lie far below the choices.
  }
}
