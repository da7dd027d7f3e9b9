for (const figure of document.querySelectorAll(".explorer")) {
  const [svg, search, slider, output, status, names, neighbours] =
    ["svg", "[type=search]", "[type=range]", "output", ".status", ".names", ".neighbours"].map((it) => figure.querySelector(it));
  const nodes = [...svg.querySelectorAll("circle")];
  const edges = [...svg.querySelectorAll("path")].map((path) => {
    const [source, target, weight] = path.dataset.edge.split(" ").map(Number);
    return { path, ends: [nodes[source], nodes[target]], weight, size: Math.abs(weight) };
  });
  const box = svg.viewBox.baseVal, home = svg.getAttribute("viewBox");
  let chosen = null, isDragged = false, held = null;

  // Names are given in turn, and one that would cover an earlier one is left out until there is room.
  function label(wanted) {
    const size = 12 / svg.getScreenCTM().a, taken = [];
    names.replaceChildren();
    for (const node of wanted.slice(0, 150)) {
      const x = node.cx.baseVal.value, y = node.cy.baseVal.value - 0.4, half = 0.3 * size * node.dataset.name.length;
      if (taken.some((it) => Math.abs(it.x - x) < it.half + half && Math.abs(it.y - y) < 1.1 * size)) continue;
      taken.push({ x, y, half });
      const text = names.appendChild(document.createElementNS(svg.namespaceURI, "text"));
      for (const [key, value] of Object.entries({ x, y, "font-size": size })) text.setAttribute(key, value);
      text.textContent = node.dataset.name;
    }
  }

  function matches(query) {
    const named = nodes.filter((node) => searchKey(node.dataset.name) === query);
    return named.length ? named : nodes.filter((node) => searchKey(node.dataset.name + node.dataset.about).includes(query));
  }

  function choose(node) {
    chosen = node;
    if (node) [box.x, box.y] = [node.cx.baseVal.value - box.width / 2, node.cy.baseVal.value - box.height / 2];
    draw();
  }

  function zoom(factor) {
    const [width, height] = [box.width * factor, box.height * factor];
    const x = chosen ? chosen.cx.baseVal.value : box.x + box.width / 2;
    const y = chosen ? chosen.cy.baseVal.value : box.y + box.height / 2;
    svg.setAttribute("viewBox", factor ? [x - width / 2, y - height / 2, width, height].join(" ") : home);
    draw();
  }

  function neighbour(edge) {
    const node = edge.ends.find((end) => end !== chosen), button = element("button", {}, node.dataset.name);
    button.addEventListener("click", () => { choose(node); neighbours.querySelector("button").focus(); });
    return element("li", {}, button, ` ${edge.weight.toFixed(2)}`);
  }

  function draw() {
    const query = searchKey(search.value), found = query ? matches(query) : [], focus = chosen;
    const kept = edges.filter((edge) => edge.size >= slider.valueAsNumber);
    const own = kept.filter((edge) => edge.ends.includes(focus)).sort((a, b) => b.size - a.size);
    const lit = new Set(focus ? [focus, ...own.flatMap((edge) => edge.ends)] : query ? found : nodes);
    for (const edge of edges) edge.path.setAttribute("class", "hidden");
    for (const edge of kept) edge.path.setAttribute("class", focus || query ? "faint" : "");
    for (const edge of own) edge.path.setAttribute("class", "lit");
    for (const node of nodes) node.classList.toggle("faint", !lit.has(node));
    const isHub = (node) => node.classList.contains("hub"), isRoomy = svg.getScreenCTM().a > 30;
    label(focus || query ? [...lit] : [...nodes.filter(isHub), ...(isRoomy ? nodes.filter((it) => !isHub(it)) : [])]);
    neighbours.replaceChildren(...own.map(neighbour));
    output.textContent = slider.valueAsNumber.toFixed(3);
    status.textContent = focus ? `${focus.dataset.name}: ${focus.dataset.about}`
      : query ? `${found.length} of ${nodes.length} nodes match.`
      : `${nodes.length} nodes and ${kept.length} edges. Choose a node to see its neighbours, or drag to move.`;
  }

  search.addEventListener("input", () => {
    const query = searchKey(search.value), found = query ? matches(query) : [];
    choose(found.length === 1 ? found[0] : null);
  });
  slider.addEventListener("input", draw);
  svg.addEventListener("pointerdown", (event) => { [isDragged, held] = [false, event]; });
  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons || event.pointerId !== held?.pointerId) return;
    const [x, y] = [event.clientX - held.clientX, event.clientY - held.clientY], scale = svg.getScreenCTM().a;
    if (!isDragged && Math.hypot(x, y) < 4) return; // A finger trembles when it taps.
    box.x -= x / scale;
    box.y -= y / scale;
    [isDragged, held] = [true, event];
  });
  // The nearest node within a fingertip's reach, since a node is only a few pixels wide.
  svg.addEventListener("click", (event) => {
    if (isDragged) return;
    const toScreen = svg.getScreenCTM(), at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
    const away = (node) => Math.hypot(node.cx.baseVal.value - at.x, node.cy.baseVal.value - at.y) * toScreen.a;
    const nearest = nodes.reduce((best, node) => away(node) < away(best) ? node : best);
    chosen = event.target.closest("circle") ?? (away(nearest) < 22 ? nearest : null);
    draw();
  });
  svg.addEventListener("keydown", (event) => {
    const step = (by) => choose(nodes.at((nodes.indexOf(chosen) + (chosen || by > 0 ? by : 0)) % nodes.length));
    const action = {
      ArrowLeft: () => { box.x -= box.width / 10; }, ArrowRight: () => { box.x += box.width / 10; },
      ArrowUp: () => { box.y -= box.height / 10; }, ArrowDown: () => { box.y += box.height / 10; },
      "+": () => zoom(0.7), "-": () => zoom(1.43), n: () => step(1), p: () => step(-1), Escape: () => choose(null),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  new ResizeObserver(draw).observe(svg);
}
