for (const figure of document.querySelectorAll(".explorer")) {
  const [svg, search, slider, output, status, names] =
    ["svg", "[type=search]", "[type=range]", "output", ".status", ".names"].map((it) => figure.querySelector(it));
  const nodes = [...svg.querySelectorAll("circle")];
  const edges = [...svg.querySelectorAll("path")].map((path) => {
    const [source, target, weight] = path.dataset.edge.split(" ").map(Number);
    return { path, ends: [nodes[source], nodes[target]], size: Math.abs(weight) };
  });
  const box = svg.viewBox.baseVal, home = svg.getAttribute("viewBox");
  let chosen = null, isDragged = false;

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

  function draw() {
    const query = search.value.trim().toLowerCase();
    const found = nodes.filter((node) => query && `${node.dataset.name} ${node.dataset.about}`.toLowerCase().includes(query));
    const focus = chosen ?? (found.length === 1 ? found[0] : null);
    const kept = edges.filter((edge) => edge.size >= slider.valueAsNumber);
    const own = kept.filter((edge) => edge.ends.includes(focus)).sort((a, b) => b.size - a.size);
    const lit = new Set(focus ? [focus, ...own.flatMap((edge) => edge.ends)] : query ? found : nodes);
    for (const edge of edges) edge.path.setAttribute("class", "hidden");
    for (const edge of kept) edge.path.setAttribute("class", focus || query ? "faint" : "");
    for (const edge of own) edge.path.setAttribute("class", "lit");
    for (const node of nodes) node.classList.toggle("faint", !lit.has(node));
    const isHub = (node) => node.classList.contains("hub"), isRoomy = svg.getScreenCTM().a > 30;
    label(focus || query ? [...lit] : [...nodes.filter(isHub), ...(isRoomy ? nodes.filter((it) => !isHub(it)) : [])]);
    output.textContent = slider.valueAsNumber.toFixed(3);
    status.textContent = focus ? `${focus.dataset.name}: ${focus.dataset.about}`
      : query ? `${found.length} of ${nodes.length} nodes match.`
      : `${nodes.length} nodes and ${kept.length} edges. Choose a node to see its neighbours, or drag to move.`;
  }

  search.addEventListener("input", () => { chosen = null; draw(); });
  slider.addEventListener("input", draw);
  svg.addEventListener("pointerdown", () => { isDragged = false; });
  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons || !(event.movementX || event.movementY)) return;
    const scale = svg.getScreenCTM().a;
    box.x -= event.movementX / scale;
    box.y -= event.movementY / scale;
    isDragged = true;
  });
  svg.addEventListener("click", (event) => {
    if (!isDragged) chosen = event.target.closest("circle");
    draw();
  });
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const factor = Number(button.dataset.zoom), [width, height] = [box.width * factor, box.height * factor];
      const x = chosen ? chosen.cx.baseVal.value : box.x + box.width / 2;
      const y = chosen ? chosen.cy.baseVal.value : box.y + box.height / 2;
      svg.setAttribute("viewBox", factor ? [x - width / 2, y - height / 2, width, height].join(" ") : home);
      draw();
    });
  }
  new ResizeObserver(draw).observe(svg);
}
