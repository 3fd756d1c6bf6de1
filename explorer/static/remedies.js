// Reports the buttons in messages, which markup.js announces from whichever pane they are in.
export function render({model}) {
  addEventListener("explorer-mend", (event) => model.send_msg(JSON.parse(event.detail)))
}
