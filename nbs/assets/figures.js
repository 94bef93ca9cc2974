// Draw the Plotly figures that tools/stage_site.py left in the page as JSON.
//
// A figure that moves has {controls, figure, status} as JSON text in `layout.meta`; see `show` in explore.ipynb.
// Any part of it may be {by, values}: nested lists, with one level for each control that `by` names.
// The name "narrow" is no control: it is 1 on a narrow screen, and 0 on a wide one.
const NARROW_PIXELS = 620; // below this, panels side by side are too small to read
const CONTROL_STYLES = `
  .figure-controls { display: flex; flex-wrap: wrap; gap: 0.3rem 2rem; margin: 0.3rem 0 0.8rem; font-size: 0.9rem; }
  .figure-controls + .figure-caption { margin-bottom: 1.2rem; }
  .figure-controls > label { flex: 1 1 max(16rem, 40%); }
  .figure-controls > output { flex-basis: 100%; }
  .figure-controls fieldset { display: flex; flex: 1 1 max(16rem, 40%); gap: 0.9rem; }
  .figure-controls legend { width: auto; margin: 0; font-size: inherit; }
  .figure-controls input { accent-color: #00639c; cursor: pointer; }
  .figure-controls input[type="radio"] { margin-right: 0.3rem; }
  .figure-controls input[type="range"] { display: block; width: 100%; height: 1.6rem; }`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A copy of `part` as it is at this setting of the controls. Plotly writes into what it is given, hence the copy.
function at(part, setting) {
  if (part === null || typeof part !== "object") return part;
  if (Array.isArray(part)) return part.map((item) => at(item, setting));
  if (part.by) return at(part.by.reduce((values, name) => values[setting[name]], part.values), setting);
  return Object.fromEntries(Object.entries(part).map(([key, value]) => [key, at(value, setting)]));
}

function slider({ name, labels, start }, choose) {
  const input = element("input", { type: "range", max: labels.length - 1, value: start, ariaLabel: name });
  const shown = element("strong", {});
  const describe = () => (shown.textContent = input.ariaValueText = labels[input.value]);
  input.addEventListener("input", () => {
    describe();
    choose(input.valueAsNumber);
  });
  describe();
  return element("label", {}, `${name}: `, shown, input);
}

function radioButtons({ name, labels, start }, choose) {
  const buttons = labels.map((label, index) => {
    const input = element("input", { type: "radio", name, checked: index === start, onchange: () => choose(index) });
    return element("label", {}, input, label);
  });
  return element("fieldset", {}, element("legend", {}, `${name}:`), ...buttons);
}

function mount(frame) {
  const stored = JSON.parse(frame.firstElementChild.textContent);
  const { figure = stored, controls = [], status } = JSON.parse(stored.layout.meta ?? "{}");
  const setting = Object.fromEntries(controls.map(({ name, start }) => [name, start]));
  const readout = element("output", {});

  function draw() {
    const width = frame.clientWidth;
    setting.narrow = Number(width < NARROW_PIXELS);
    const { data, layout } = at(figure, setting);
    readout.textContent = at(status, setting);
    Plotly.react(frame, data, { height: 450, ...layout, width }, { displayModeBar: false });
  }

  const inputs = controls.map((control) =>
    (control.is_slider ? slider : radioButtons)(control, (index) => {
      setting[control.name] = index;
      draw();
    }),
  );
  // A form of its own keeps these radio buttons apart from those of another figure.
  const form = element("form", { className: "figure-controls", onsubmit: () => false }, ...inputs, readout);
  if (controls.length) frame.after(form);
  draw();
  addEventListener("resize", draw);
}

document.head.append(element("style", {}, CONTROL_STYLES));
document.querySelectorAll(".plotly-figure").forEach(mount);
