// The drawn tree. It folds, and it opens and lights the path of the reading.

const MOST_LEVELS = 40;
const MOST_BOXES = 2500;
const LEGIBLE_ZOOM = 0.7;

class TreeView {
  #viewport = byId("tree");
  #sheet = byId("tree-sheet");
  #boxes = [];
  #zoom = 1;
  #fits = true; // until the user zooms

  constructor(model, reading) {
    this.model = model;
    this.reading = reading;
    this.#listen();
    this.#choose(0);
    reading.onChange(oncePerFrame(() => this.#follow()));
    onWidth(this.#viewport.parentElement, () => this.#drawPath());
  }

  #listen() {
    const onClick = (id, action) => byId(id).addEventListener("click", action);
    const unfold = (levels) => {
      this.levels = levels;
      this.toggled.clear();
      this.#drawPath();
    };
    onClick("unfold", () => unfold(Infinity));
    onClick("fold", () => unfold(1));
    onClick("zoom-in", () => this.#zoomBy(1.25));
    onClick("zoom-out", () => this.#zoomBy(0.8));
    onClick("climb", () => this.#startAt(this.#ancestor(this.top, MOST_LEVELS - 1)));
    byId("tree-choice")?.addEventListener("input", (event) => this.#choose(Number(event.target.value)));
    this.#sheet.addEventListener("click", (event) => this.#toggle(this.#boxAt(event)));
    this.#sheet.addEventListener("keydown", (event) => this.#step(event));
    this.#viewport.addEventListener("pointermove", (event) => {
      const isDrag = event.pointerType === "mouse" && event.buttons === 1 && event.target.closest(".tree-space");
      if (isDrag) this.#viewport.scrollBy(-event.movementX, -event.movementY);
    });
  }

  #choose(index) {
    this.tree = this.model.trees[index];
    this.parents = new Int32Array(this.tree.left.length);
    this.tree.left.forEach((left, node) => {
      if (left !== LEAF) this.parents[left] = this.parents[this.tree.right[node]] = node;
    });
    this.levels = this.#fitsWhole() ? Infinity : 2;
    this.toggled = new Map();
    this.path = null;
    this.#viewport.style.setProperty("--height", `${(this.tree.words.depth + 1) * BOX.down + BOX.margin}px`);
    this.#follow();
  }

  #fitsWhole() {
    if (this.tree.left.length > 100) return false;
    const boxes = visibleBoxes(this.tree, 0, () => true, MOST_LEVELS, MOST_BOXES);
    placeBoxes(boxes);
    return sheetWidth(boxes) * LEGIBLE_ZOOM <= this.#viewport.offsetWidth;
  }

  #follow() {
    const path = this.reading.cells.some((cell) => cell.refused) ? [] : pathOf(this.tree, this.reading.cells);
    showSteps(this.model, this.tree, path, this.reading);
    if (this.path && path.at(-1) === this.path.at(-1)) return;
    this.path = path;
    for (const node of path) if (this.toggled.get(node) === false) this.toggled.delete(node);
    this.top = path[Math.max(0, path.length - MOST_LEVELS)] ?? 0;
    this.#drawPath();
  }

  #ancestor(node, levels) {
    for (let level = 0; level < levels; level++) node = this.parents[node];
    return node;
  }

  #startAt(node) {
    this.top = node;
    this.#draw();
    this.#centre(this.#boxes[0]);
    this.#focus(this.#boxes[0]);
  }

  #draw() {
    const lit = new Set(this.path);
    const isOpen = ({ node, depth }, hasRoom) =>
      this.toggled.get(node) ?? (lit.has(node) || (hasRoom && depth < this.levels));
    const boxes = (this.#boxes = visibleBoxes(this.tree, this.top, isOpen, MOST_LEVELS, MOST_BOXES));
    placeBoxes(boxes);
    this.width = sheetWidth(boxes);
    this.height = boxTop(boxes.at(-1)) + BOX.height + BOX.margin;
    const branches = boxes.slice(1).sort((a, b) => lit.has(a.node) - lit.has(b.node));
    const size = { width: this.width, height: this.height, "aria-hidden": "true" };
    setChildren(
      this.#sheet,
      svg(
        "svg",
        size,
        branches.map((box) => branchElement(box, lit.has(box.node))),
      ),
      boxes.map((box) => (box.element = boxElement(this.model, this.tree, box, lit.has(box.node)))),
    );
    boxes[0].element.tabIndex = 0;
    byId("climb").hidden = this.top === 0;
    this.#scale();
  }

  #drawPath() {
    this.#draw();
    if (this.#fits) {
      const { offsetWidth, offsetHeight } = this.#viewport;
      this.#zoom = clamp(Math.min((offsetWidth - 4) / this.width, (offsetHeight - 4) / this.height), LEGIBLE_ZOOM, 1);
      this.#scale();
    }
    this.#centre(this.#boxes.find((box) => box.node === this.path.at(-1)) ?? this.#boxes[0]);
  }

  #scale() {
    this.#sheet.style.transform = `scale(${this.#zoom})`;
    const space = this.#sheet.parentElement.style;
    [space.width, space.height] = [`${this.width * this.#zoom}px`, `${this.height * this.#zoom}px`];
  }

  #centre(box) {
    const { clientWidth, clientHeight } = this.#viewport;
    const [x, y] = [boxLeft(box) + BOX.width / 2, boxTop(box) + BOX.height / 2];
    this.#viewport.scrollTo(x * this.#zoom - clientWidth / 2, y * this.#zoom - clientHeight / 2);
  }

  #zoomBy(factor) {
    const { scrollLeft, scrollTop, clientWidth } = this.#viewport;
    const before = this.#zoom;
    this.#fits = false;
    this.#zoom = clamp(before * factor, 0.1, 2);
    this.#scale();
    const change = this.#zoom / before;
    this.#viewport.scrollTo((scrollLeft + clientWidth / 2) * change - clientWidth / 2, scrollTop * change);
  }

  #boxAt(event) {
    return this.#boxes.find((box) => box.element.contains(event.target));
  }

  #toggle(box) {
    if (!box || this.tree.left[box.node] === LEAF) return;
    this.toggled.set(box.node, !box.yes);
    if (box.depth + 1 >= MOST_LEVELS) return this.#startAt(box.node);
    // The box stays where it is on the screen while the others make room.
    const before = box.element.getBoundingClientRect().left;
    this.#draw();
    const after = this.#boxes.find(({ node }) => node === box.node) ?? this.#boxes[0];
    this.#viewport.scrollBy(after.element.getBoundingClientRect().left - before, 0);
    this.#focus(after);
  }

  #step(event) {
    const box = this.#boxAt(event);
    const beside = (offset) => {
      const other = this.#boxes[this.#boxes.indexOf(box) + offset];
      return other?.depth === box.depth ? other : undefined;
    };
    const moves = { ArrowUp: box.parent, ArrowDown: box.yes, ArrowLeft: beside(-1), ArrowRight: beside(1) };
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.#focus(moves[event.key] ?? box);
  }

  /** The tree is one stop for the Tab key, and the arrow keys move within it. */
  #focus(chosen) {
    for (const box of this.#boxes) box.element.tabIndex = box === chosen ? 0 : -1;
    chosen.element.focus();
  }
}
