// The address holds the chosen row, the filters and the order, so that a link, a reload and Back all restore them.

let addressTimer;

const usualValue = control => control.options?.[0].value ?? "";

// Set the controls, and return the chosen row and whether a phone shows the list.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = given.has(control.name);
    else control.value = given.get(control.name) ?? usualValue(control);
    if (control.selectedIndex === -1) control.selectedIndex = 0;
  }
  return { chosen: rowByKey.get(given.get("burst")), listInFront: given.has("list") };
}

function writeAddress({ chosen, listInFront }) {
  const given = [...new FormData(byId("filters"))].filter(([name, value]) => value !== usualValue(controls[name]));
  if (chosen) given.unshift(["burst", chosen.key]);
  if (listInFront) given.push(["list", "on"]);
  if (given.length) replaceAddress(`#${new URLSearchParams(given)}`);
}

// Browsers ignore or refuse changes that come as fast as a held key makes them, so this tries until one has taken.
function replaceAddress(hash) {
  clearTimeout(addressTimer);
  try {
    history.replaceState(null, "", hash);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
  if (location.hash !== hash) addressTimer = setTimeout(replaceAddress, 1000, hash);
}
