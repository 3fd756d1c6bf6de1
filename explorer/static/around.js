// The nearest box of this class that holds an element. Each box is a shadow root of its own.
function around(element, name) {
  while (element && !element.classList.contains(name)) element = element.getRootNode().host
  return element
}
