// The offline course. Its address, after the #, is written as the app's is after the ?.
const blocks = new Map([...document.querySelectorAll("[data-screen]")].map((each) => [each.dataset.screen, each]))
const order = [...blocks.keys()], unpacked = new Map(), settings = {}, problem = document.getElementById("problem")
const show = lessonView(document.querySelector("main"), report, {isAlone: true})
const parsed = (text) => Object.fromEntries((text ?? "").split(",").filter(Boolean).map((each) => each.split(":")))
const written = (pairs) => pairs.map((each) => each.join(":")).join(",")
let lesson, questions, answers = {}, writing

function unpack(address) {
  const bytes = Uint8Array.from(atob(blocks.get(address).textContent), (each) => each.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

async function draw(isTurn = false) {
  const address = lesson
  if (!unpacked.has(address)) unpacked.set(address, unpack(address))
  const {frame, defaults, states, pictures} = await unpacked.get(address)
  if (address !== lesson) return
  let values = {...defaults, ...settings[lesson]}
  if (!Object.hasOwn(states, Object.values(values))) {
    problem.textContent = `The address has ${written(Object.entries(settings[lesson]))}, which is not a setting of this screen.`
    values = settings[lesson] = defaults
  }
  const [view, conclusion] = states[Object.values(values)], scene = view.replace(/picture:(\d+)/g, (_, number) => pictures[number])
  show({frame, scene, conclusion, values, questions, answer: answers[lesson] ?? ""})
  const controls = written(Object.entries(values).filter(([name, value]) => value !== defaults[name]))
  const parts = {lesson, controls, answers: written(Object.entries(answers)), questions: questions ? "" : "0"}
  const hash = `#${Object.entries(parts).filter(([, value]) => value).map((each) => each.join("=")).join("&")}`
  clearTimeout(writing)
  if (isTurn) { history.pushState(null, "", hash); scrollTo(0, 0) }
  else writing = setTimeout(() => history.replaceState(null, "", hash), 100)  // Browsers limit how often it may change.
}

function report(what, value) {
  const before = lesson
  problem.textContent = ""
  if (what === "lesson") lesson = value
  if (what === "step") lesson = order.at((order.indexOf(lesson) + Number(value)) % order.length)
  if (what === "control") settings[lesson] = {...settings[lesson], ...parsed(value)}
  if (what === "questions") questions = !questions
  if (what === "answer" && value) answers[lesson] = value
  if (what === "answer" && !value) delete answers[lesson]
  draw(lesson !== before)
}

function restore() {
  const given = new URLSearchParams(location.hash.slice(1) || location.search), wanted = given.get("lesson") ?? order[0]
  clearTimeout(writing)
  lesson = blocks.has(wanted) ? wanted : order[0]
  problem.textContent = blocks.has(wanted) ? "" : `There is no lesson named ${wanted}.`
  questions = given.get("questions") !== "0"
  settings[lesson] = parsed(given.get("controls"))
  answers = {...parsed(given.get("answers")), ...answers}
  draw()
}

addEventListener("popstate", restore)
restore()
