// Building the page. Strings only ever become text nodes, so nothing from a user's file is read as markup.

const byId = id => document.getElementById(id);

// `make("p.soft", child, ...)`. Children that are false, null, undefined or empty are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

// The element, with these properties set.
const having = Object.assign;

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}
